//! How far a case has come, and which of its checks a failure kept from running.
//!
//! After a failure that leaves an image in an unknown state, the operation's steps are passed over
//! until its next image. The checks among them are counted.

use crate::program::StepId;

/// After a failure, the remaining steps of the image or of the whole case are skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SkipScope {
    Image,
    Case,
}

#[derive(Default)]
pub struct CaseProgress {
    /// The step at which the case last went on after a failure, and the commands since.
    pub resumed_at: StepId,
    pub commands: usize,
    pub samples: u64,
    pub checks_not_run: u64,
    skipped: Option<SkipScope>,
}

impl CaseProgress {
    /// Whether steps reach the driver.
    pub const fn is_running(&self) -> bool {
        self.skipped.is_none()
    }

    pub fn skip(&mut self, scope: SkipScope) {
        self.skipped = self.skipped.max(Some(scope));
    }

    /// A sequence starts with nothing that an earlier one made.
    pub fn begin_sequence(&mut self, step: StepId) {
        self.skip(SkipScope::Image);
        self.begin_image(step);
    }

    pub fn begin_image(&mut self, step: StepId) {
        if self.skipped.take_if(|scope| *scope == SkipScope::Image).is_some() {
            (self.resumed_at, self.commands) = (step, 0);
        }
    }
}
