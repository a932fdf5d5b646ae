//! What the overlays' rules make of an outcome.

words! {
    pub enum Verdict { Ok, Known, Regression, Fixed, Flaky }
}
