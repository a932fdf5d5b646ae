//! `cltest schema`.

use super::output;
use super::status::{CommandResult, Exit};
use crate::plan::schema;

/// Prints the JSON Schema of plans or overlays, for editors
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  cltest schema > plan.schema.json
  cltest schema overlay > overlay.schema.json

Taplo, and the editors that use it, read the schema that a file's first line names:
  #:schema ./plan.schema.json")]
pub struct SchemaArgs {
    /// The kind of file
    #[arg(value_enum, ignore_case = true, default_value = "plan")]
    kind: SchemaKind,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum SchemaKind {
    Plan,
    Overlay,
}

impl SchemaKind {
    pub fn schema(self) -> String {
        match self {
            Self::Plan => format!("{:#}\n", schema::plan()),
            Self::Overlay => format!("{:#}\n", schema::overlay()),
        }
    }
}

impl SchemaArgs {
    pub fn run(self) -> CommandResult {
        output::print(&self.kind.schema())?;
        Ok(Exit::AsExpected)
    }
}
