//! Pages that work offline. A template renders each page's summary, so that it shows even where
//! scripts are blocked. Scripts render the cases.

mod history;
mod history_data;
mod interner;
mod runs;
mod runs_data;
mod template;

pub use history::history;
pub use runs::report;
