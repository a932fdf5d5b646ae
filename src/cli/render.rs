//! `cltest render`.

use super::output;
use super::selection::{InspectionArgs, NONE_SELECTED};
use super::status::{CommandResult, Exit};
use crate::case::to_plan;
use crate::expand::{Cases, template_cases};
use crate::kernel::{self, Source};
use crate::ops::{Setting, sequence};
use crate::plan::value::Op;
use crate::text::visible;

/// Prints a case's kernel source and build options, or its sequences
///
/// The output is OpenCL C, with the ID and the options in comments. The selected cases must all
/// share one program. Of a sequence it prints the steps as a plan, with what the seed chose.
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
        if case.op == Op::Sequence {
            let setting = Setting::for_inspection(device, self.inspection.selection.seed());
            return render_sequences(&cases, &setting);
        }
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
            Some(Source { text, library, options, .. }) => {
                let heading =
                    if library.is_empty() { "" } else { "\n// The unit that is compiled apart:\n" };
                format!(
                    "// {}\n// Build options: {}\n\n{text}{heading}{library}",
                    case.id,
                    visible(&options)
                )
            }
            None => format!("// {} uses no kernel\n", case.id),
        })?;
        Ok(Exit::AsExpected)
    }
}

/// Prints a plan with a test for each sequence of the `cases`.
fn render_sequences(cases: &Cases, setting: &Setting) -> CommandResult {
    let selected = || cases.iter().filter(|it| !it.is_empty_test()).map(|it| it.case);
    if let Some(other) = selected().find(|case| case.op != Op::Sequence) {
        return Err(
            Exit::BadInput.because(format!("{} is no sequence; add --where op=sequence", other.id))
        );
    }
    cases.check_templates()?;
    let mut tests = 0;
    output::stream(|out| {
        for case in selected() {
            for number in 0..if case.is_generated() { sequence::count(&case, setting) } else { 1 } {
                match sequence::pinned(&case, setting, number) {
                    Ok(pinned) => {
                        tests += 1;
                        let name =
                            format!("{}_{tests}", case.id.split('.').nth(1).unwrap_or_default());
                        writeln!(
                            out,
                            "# {}, sequence {}\n{}",
                            case.id,
                            number + 1,
                            to_plan(&pinned, &name)
                        )?;
                    }
                    Err(refusal) => {
                        writeln!(
                            out,
                            "# {} is skipped: {}\n",
                            case.id,
                            visible(&refusal.to_string())
                        )?;
                        break;
                    }
                }
            }
            for kernel in template_cases(case) {
                let source = kernel::source(&kernel, Some(&setting.device))
                    .ok()
                    .flatten()
                    .unwrap_or_default();
                writeln!(out, "# The kernel of {}:", kernel.id)?;
                source
                    .text
                    .lines()
                    .try_for_each(|line| writeln!(out, "#     {}", visible(line)))?;
            }
        }
        Ok(())
    })?;
    Ok(Exit::AsExpected)
}
