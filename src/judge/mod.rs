//! Holds the results that come back from the device against the model of memory and the reference.

mod answers;
mod assess;
mod build_log;
mod check;
mod diagnosis;
mod failure;
mod history;
mod lookups;
mod mistakes;
mod progress;
mod queries;
mod results;
mod sequence;
mod texels;
mod timeline;
mod witness;

pub use answers::TIMESTAMPS;
pub use assess::Judge;
pub use progress::SkipScope;
pub use queries::{ANSWER_BYTES, Question, questions};
pub use results::{Found, ResultChecks};
