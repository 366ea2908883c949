//! URL canonicalisation and the address rules. Nothing is resolved or contacted.

#![no_main]

use adcp_a2a_security::{CanonicalUrl, Policy};

libfuzzer_sys::fuzz_target!(|url: &str| {
    let verdict = Policy::Public.check_url(url).map(drop);
    let Some(canonical) = CanonicalUrl::parse(url) else {
        assert!(
            verdict.is_err(),
            "a URL that can't be signed must be refused"
        );
        return;
    };
    assert_eq!(
        CanonicalUrl::parse(canonical.as_str()).as_ref(),
        Some(&canonical)
    );
    assert_eq!(
        Policy::Public.check_url(canonical.origin()).is_ok(),
        verdict.is_ok()
    );
    if let Ok(sent) = Policy::Public.check_url(url) {
        assert_eq!(
            CanonicalUrl::parse(sent.as_str()).unwrap().origin(),
            canonical.origin()
        );
    }
});
