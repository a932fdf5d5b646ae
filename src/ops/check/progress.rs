//! How far a case has come, and which of its checks a failure kept from running.
//!
//! After a failure that leaves an image in an unknown state, the operation goes on without the
//! driver. So the checks that it loses are counted, and later images get the data that they would
//! have had.

/// What a failure keeps from running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rest {
    OfImage,
    OfCase,
}

#[derive(Default)]
pub struct Progress {
    /// Whether the commands are sent for their own sake, and no result is judged.
    pub is_idle: bool,
    /// How many commands the operation has issued.
    pub commands: usize,
    /// How many it had issued when it last went on to a new image after a failure.
    pub resumed_at: usize,
    pub samples: u64,
    pub checks_not_run: u64,
    skipped: Option<Rest>,
}

impl Progress {
    /// Whether commands reach the driver.
    pub const fn is_running(&self) -> bool {
        self.skipped.is_none()
    }

    /// Whether host memory holds results that are to be judged.
    pub const fn is_judging(&self) -> bool {
        self.is_running() && !self.is_idle
    }

    pub fn skip(&mut self, rest: Rest) {
        self.skipped = self.skipped.max(Some(rest));
    }

    pub fn begin_image(&mut self) {
        if self.skipped.take_if(|rest| *rest == Rest::OfImage).is_some() {
            self.resumed_at = self.commands;
        }
    }

    /// Whether to make the check that the operation has come to. One that is lost is counted.
    pub fn begin_check(&mut self) -> bool {
        self.checks_not_run += u64::from(!self.is_running());
        self.is_judging()
    }
}
