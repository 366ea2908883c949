//! Sets glibc's allocator up for a cap on memory.

use std::os::unix::process::CommandExt;
use std::process::Command;

/// By default each thread keeps a heap as large as the most that it has ever held, so that a few
/// large requests in turn take as much as all of them at once.
const ONE_HEAP: [(&str, &str); 2] = [
    ("MALLOC_ARENA_MAX", "1"),
    ("MALLOC_MMAP_THRESHOLD_", "262144"),
];

/// Under `ulimit -d`, replaces this process by one with those settings, which glibc reads only at the start.
pub(crate) fn fit_to_cap() {
    let is_capped = rlimit::Resource::DATA
        .get()
        .is_ok_and(|(soft, _)| soft != rlimit::INFINITY);
    let is_set = ONE_HEAP
        .iter()
        .any(|(name, _)| std::env::var_os(name).is_some());
    if is_capped
        && !is_set
        && let Ok(program) = std::env::current_exe()
    {
        let cause = Command::new(program)
            .args(std::env::args_os().skip(1))
            .envs(ONE_HEAP)
            .exec();
        eprintln!("warning: can't restart with one heap, so the cap may be reached early: {cause}");
    }
}
