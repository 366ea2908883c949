//! Has no code. `.ci/features` builds it beside each set of features, so that cargo reuses the
//! generator and the macros of the workspace's build. A missing pin costs only time.
