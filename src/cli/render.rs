//! `cltest render`.

use super::output;
use super::selection::{InspectionArgs, NONE_SELECTED};
use super::status::{CommandResult, Exit};
use crate::kernel::{self, Source};
use crate::text::visible;

/// Prints a case's kernel source and build options
///
/// The output is OpenCL C, with the ID and the options in comments. The selected cases must all
/// share one program.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  cltest render my.toml --case my.sampled.read.2d.rgba.float
  cltest render my.toml --case '*.rgba.float' --device board.json > kernel.cl")]
pub struct RenderArgs {
    #[command(flatten)]
    inspection: InspectionArgs,
}

impl RenderArgs {
    pub fn run(self) -> CommandResult {
        let (cases, device) = self.inspection.cases(false)?;
        let mut selected = cases.iter().filter(|it| !it.is_empty_test()).map(|it| it.case);
        let case = selected.next().ok_or(Exit::NothingRan.because(NONE_SELECTED))?;
        let key = kernel::key(&case);
        if let Some(other) = selected.find(|other| kernel::key(other) != key) {
            return Err(Exit::BadInput.because(format!(
                "the selected cases use different programs; choose one with --case, such as:\n  \
                 {}\n  {}",
                case.id, other.id
            )));
        }
        kernel::check_template(&case)?;
        output::print(&match kernel::source(&case, device.as_ref())? {
            Some(Source { text, options }) => {
                format!("// {}\n// Build options: {}\n\n{text}", case.id, visible(&options))
            }
            None => format!("// {} uses no kernel\n", case.id),
        })?;
        Ok(Exit::AsExpected)
    }
}
