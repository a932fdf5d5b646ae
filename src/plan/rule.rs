//! An overlay's rules: what is expected of the cases that they match.

words! {
    /// What a rule expects in place of a pass.
    pub enum Expect { Fail, Crash, Timeout, Flaky, Skip }
}

#[derive(Clone, Debug)]
pub struct Rule {
    /// `FILE:LINE`.
    pub origin: String,
    /// `None` for a rule that only changes the tolerance.
    pub expect: Option<Expect>,
    pub causes: Vec<String>,
    pub reason: String,
    pub bug: Option<String>,
}
