//! `cltest report`

use std::fs;
use std::path::{Path, PathBuf};

use super::output;
use super::overwrite::refuse_loss;
use super::status::{Ending, Refusal, Status};
use crate::journal::Journal;
use crate::report::{self, Format, Run, Standing};
use crate::text::visible;

/// Merges runs or shards into one report
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  cltest report results
  cltest report shard-* --format junit -o junit.xml
  cltest report pocl intel --format html -o report.html
  cltest report results --format overlay -o known.toml

Exit status: 0 as expected, 1 a regression or an incomplete run, 2 results that
cannot be read or merged, or -o names a file of yours, 3 the report cannot be
written, 4 no case ran.")]
pub struct Args {
    /// Folders of results, from `cltest run`
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The kind of report
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Text)]
    format: Format,
    /// Writes the report to this file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Ending {
        let journals = self.folders.iter().map(|folder| read_journal(folder));
        let journals = journals.collect::<Result<Vec<_>, _>>()?;
        let runs = Run::merge(&journals);
        let report = report::render(&runs, self.format).map_err(bad_input)?;
        if let Some(path) = &self.output {
            refuse_loss("-o", path, (self.format == Format::Overlay).then_some(&report))?;
        }
        match &self.output {
            None => output::stream(|out| out.write_all(&report))?,
            Some(path) => fs::write(path, report).map_err(|error| {
                Status::Unusable
                    .because(visible(&format!("cannot write {}: {error}", path.display())))
            })?,
        }
        if self.output.is_some() || self.format != Format::Text {
            for run in runs.iter().filter(|run| run.standing() != Standing::AsExpected) {
                output::note(&visible(&format!("{}: {}", run.folders(), run.conclusion())));
            }
        }
        Ok(match runs.iter().map(Run::standing).max() {
            Some(Standing::Failed | Standing::Incomplete) => Status::Regression,
            Some(Standing::NothingRan) | None => Status::NothingRan,
            Some(Standing::AsExpected) => Status::AsExpected,
        })
    }
}

pub fn read_journal(folder: &Path) -> Result<Journal, Refusal> {
    Journal::read(folder).map_err(bad_input)
}

fn bad_input(problem: impl ToString) -> Refusal {
    Status::BadInput.because(visible(&problem.to_string()))
}
