//! One mistake in each file of `fail/`, with the compiler's whole output beside it, and odd but
//! legal input in `pass/`. Accept changed output with `TRYBUILD=overwrite`, and then read it.

use std::fs;

#[test]
fn the_compiler_says_what_is_recorded() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("fail/*.rs");
    cases.pass("pass/*.rs");
}

#[test]
fn each_mistake_gives_one_error_on_the_users_own_tokens() {
    let mut checked = 0;
    for entry in fs::read_dir("fail").unwrap() {
        let case = entry.unwrap().path();
        if case.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let mistakes = fs::read_to_string(&case).unwrap();
        let mistakes = mistakes
            .lines()
            .enumerate()
            .filter(|(_, line)| line.ends_with("// <- here"));
        let expected: Vec<String> = mistakes
            .map(|(index, _)| format!("{}:{}", case.display(), index + 1))
            .collect();

        let output = fs::read_to_string(case.with_extension("stderr")).unwrap();
        let mut lines = output.lines();
        let mut places = Vec::new();
        while lines.any(|line| line.starts_with("error") || line.starts_with("warning")) {
            let place = lines
                .find_map(|line| line.trim().strip_prefix("--> "))
                .unwrap();
            places.push(place.rsplit_once(':').unwrap().0.to_owned());
        }
        places.sort_by_key(|place| (place.len(), place.clone()));
        assert!(!expected.is_empty(), "{} marks no mistake", case.display());
        assert_eq!(places, expected, "{output}");
        checked += 1;
    }
    assert!(checked >= 40, "only {checked} cases were found");
}
