//! The time by which cases are held to their timeouts.

use std::mem;
use std::time::{Duration, Instant};

/// The longest wait between looks at deadlines and interrupts.
pub const TICK: Duration = Duration::from_millis(50);

/// Advances by at most half a second between readings, so that cases do not time out over Ctrl-Z or
/// a suspend.
pub struct Clock {
    seconds: f64,
    read: Instant,
}

impl Clock {
    pub fn start() -> Self {
        Self { seconds: 0.0, read: Instant::now() }
    }

    pub fn seconds(&mut self) -> f64 {
        let before = mem::replace(&mut self.read, Instant::now());
        self.seconds += (self.read - before).as_secs_f64().min(0.5);
        self.seconds
    }
}

/// Looks each millisecond until `look` finds something, for up to `limit`.
pub fn wait_for<T>(limit: Duration, mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match look() {
            None if start.elapsed() < limit => std::thread::sleep(Duration::from_millis(1)),
            found => return found,
        }
    }
}
