//! Holds the results that come back from the device against the model of memory and the reference.

mod answers;
mod assess;
mod build_log;
mod check;
mod device_queries;
mod diagnosis;
mod failure;
mod history;
mod lookups;
mod mistakes;
mod object_queries;
mod other_arguments;
mod progress;
mod queries;
mod question;
mod repetitions;
mod results;
mod sequence;
mod texels;
mod timeline;
mod witness;

pub use answers::{ANSWER_BYTES, ANSWER_ROOM, TIMESTAMPS, UNSET_PITCH};
pub use assess::Judge;
pub use device_queries::premise;
pub use progress::SkipScope;
pub use queries::{CALLBACK_STATES, DESTRUCTORS, questions};
pub use question::{Function, Pointer, Question};
pub use results::{Found, ResultChecks};
