//! The one form of a test: a program of steps. The [`Validator`] says whether they are legal, and
//! the [`MemoryModel`] what they must leave. Nothing here calls a driver or judges a result.

mod arguments;
mod byte_set;
mod conversion;
mod coordinates;
mod data;
mod defined;
mod gates;
mod kernel;
mod layout;
mod memory;
mod object;
mod order;
mod recode;
mod rules;
mod step;
#[cfg(test)]
pub mod tests;
mod uncertainty;
mod validate;

pub use arguments::{ArgumentUpdate, KernelArguments};
pub use conversion::{ColorSource, Conversions};
pub use coordinates::Walk;
pub use data::{Array, Element, FEWEST_TO_DIAGNOSE, StepData, TexelSpec, as_halves, pinned_color};
pub use kernel::{Convert, Coverage, Kernel, Launch, POISON, Positions, Read, WorkGroup, Write};
pub use layout::{CANARY, Layout, Rows, has_slices};
pub use memory::{LastWrite, MemoryModel, Snapshot};
pub use object::{MemoryObject, Object, Place};
pub use rules::Illegal;
pub use step::{Action, MapMode, Origin, Outline, Query, Queue, Route, Step, StepId, Transfer};
pub use uncertainty::{Certainty, SeenChoices};
pub use validate::Validator;
