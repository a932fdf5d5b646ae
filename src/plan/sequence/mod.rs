//! The keys of `op = "sequence"`: its objects, queues and steps.

mod keys;
mod model;
mod objects;
mod steps;
mod sweep;
mod variants;
mod vocabulary;

pub use keys::{OBJECT_AXES, OBJECT_KEYS, StepKey};
pub use model::{MAIN_QUEUE, Name, ObjectSpec, Offset, Sequence, SequenceStep};
pub use objects::{read_objects, read_queues};
pub use steps::read_steps;
pub use sweep::{SequenceKeys, SequenceSweep};
pub use vocabulary::{Feature, Features, KernelObject, Set, StepKind, StepKinds};
