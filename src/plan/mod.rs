//! Plans and overlays: parsing, includes, and the table of axes.

mod alias;
mod axis;
pub mod bounds;
mod choice;
mod condition;
mod document;
mod forms;
mod matcher;
mod node;
mod pinned;
mod place;
mod problem;
mod resolve;
mod rule;
pub mod schema;
mod size;
mod spelling;
mod suite;
mod test;
mod tolerance;
pub mod value;
mod version;

pub use alias::Aliases;
pub use axis::Axis;
pub use choice::{Choice, Chosen, Constant, Target, Value};
pub use condition::{Condition, Globs};
pub use document::is_overlay;
pub use place::read_text;
pub use problem::{Parsed, Problems, Site};
pub use resolve::{Resolved, ResolvedTest};
pub use rule::{Expect, Rule, nameable_causes};
pub use spelling::{name, normalize};
pub use suite::{Request, Suite};
pub use test::{Key, Test};
pub use tolerance::Tolerance;
