//! Shows on standard error how far a run has come.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// The time between plain lines.
const INTERVAL: Duration = Duration::from_secs(5);

/// A bar on a terminal, and plain lines elsewhere.
pub struct ProgressDisplay {
    bar: ProgressBar,
    /// When the last plain line was printed.
    printed: Option<Instant>,
}

impl ProgressDisplay {
    /// `plain` rules out the bar.
    pub fn new(total: u64, plain: bool) -> Self {
        let target =
            if plain { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
        let style = ProgressStyle::with_template("{elapsed:>4} {wide_bar} {msg}");
        let bar = ProgressBar::with_draw_target(Some(total), target)
            .with_style(style.expect("the template is valid"));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        Self { bar, printed: None }
    }

    pub fn update(&mut self, done: u64, regressions: u64) {
        let unexpected =
            if regressions > 0 { format!(", {regressions} unexpected") } else { String::new() };
        self.show(done, format!("{done}/{} cases{unexpected}", self.bar.length().unwrap_or(0)));
    }

    pub fn show(&mut self, position: u64, message: String) {
        self.bar.set_position(position);
        self.bar.set_message(message);
        if self.bar.is_hidden() && self.printed.is_none_or(|then| then.elapsed() >= INTERVAL) {
            self.printed = Some(Instant::now());
            self.print(&self.bar.message());
        }
    }

    pub fn print(&self, line: &str) {
        // A closed standard error must not stop the run.
        let _ = self.bar.suspend(|| io::stderr().write_all(format!("{line}\n").as_bytes()));
    }
}

impl Drop for ProgressDisplay {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
