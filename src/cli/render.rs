//! `cltest render`.

use super::device::DeviceArg;
use super::output;
use super::selection::SelectionArgs;
use super::status::{Ending, Status};
use crate::kernel::{self, Source};
use crate::run::printable;

/// Prints a case's kernel source and build options
///
/// The output is OpenCL C, with the ID and the options in comments. The selected cases must all
/// share one program.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  cltest render my.toml --case my.sampled.read.2d.rgba.float
  cltest render my.toml --case '*.rgba.float' --device board.json > kernel.cl")]
pub struct Args {
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    device: DeviceArg,
}

impl Args {
    pub fn run(self) -> Ending {
        let loaded = self.selection.load()?;
        let device = self.device.describe_if_given()?;
        let cases = loaded.cases(device.as_ref())?;
        let mut selected = cases.iter().map(|planned| planned.case);
        let case = selected.next().ok_or(Status::NothingRan.because("no case is selected"))?;
        let key = kernel::key(&case);
        if let Some(other) = selected.find(|other| kernel::key(other) != key) {
            return Err(Status::BadInput.because(format!(
                "the selected cases use different programs; choose one with --case, such as:\n  \
                 {}\n  {}",
                case.id, other.id
            )));
        }
        let source = kernel::source(&case, device.as_ref());
        output::print(&match source.map_err(|error| Status::BadInput.because(error))? {
            Some(Source { text, options }) => {
                format!("// {}\n// Build options: {}\n\n{text}", case.id, printable(&options))
            }
            None => format!("// {} uses no kernel\n", case.id),
        })?;
        Ok(Status::AsExpected)
    }
}
