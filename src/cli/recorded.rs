//! A failure in a folder of results, with the arguments that run its case again.

use std::path::Path;

use clap::Parser;

use super::execution::ExecutionArgs;
use super::selection::SelectionArgs;
use super::status::{CliError, Exit};
use crate::findings::Symptom;
use crate::journal::{CaseRecord, Journal, read_inputs};
use crate::plan::{BUILTIN, Globs};
use crate::shell::Shell;
use crate::text::visible;

/// What a case's `rerun` command has after `cltest`.
#[derive(Parser)]
struct RerunCommand {
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    execution: ExecutionArgs,
}

pub struct RecordedFailure<'a> {
    pub journal: &'a Journal,
    pub case: &'a CaseRecord,
    pub selection: SelectionArgs,
    pub execution: ExecutionArgs,
}

impl<'a> RecordedFailure<'a> {
    /// The one failed case that the `globs` of `--case` match. Without any, there must be just one.
    pub fn find(journals: &'a [Journal], globs: &[String]) -> Result<Self, CliError> {
        let parsed = Globs::parse("--case", globs)?;
        let cases = journals
            .iter()
            .flat_map(|journal| journal.cases.iter().map(move |case| (journal, case)));
        let (failed, others): (Vec<_>, Vec<_>) = cases
            .filter(|(_, case)| globs.is_empty() || parsed.matches(&case.id))
            .partition(|(_, case)| !Symptom::of(case).is_empty());
        let refuse = |status: Exit, message: String| Err(status.because(visible(&message)));
        let (journal, case) = match (&failed[..], &others[..]) {
            (&[only], _) => only,
            ([], []) => return refuse(Exit::NothingRan, "the results have no such case".into()),
            ([], _) => {
                return refuse(Exit::NothingRan, "no such case failed in these results".into());
            }
            ([(a, first), (b, second), ..], _)
                if failed.iter().all(|(_, case)| case.id == first.id) =>
            {
                let [a, b] = [a, b].map(|journal| journal.folder.display());
                return refuse(
                    Exit::BadInput,
                    format!("{} failed in several runs; name one, such as {a} or {b}", second.id),
                );
            }
            ([(_, first), ..], _) => {
                return refuse(
                    Exit::BadInput,
                    format!(
                        "{} cases failed; choose one with --case, such as {}",
                        failed.len(),
                        first.id
                    ),
                );
            }
        };
        let shell = Shell::of(journal.run.system.as_deref().unwrap_or_default());
        let words = case.rerun.as_deref().and_then(|it| shell.split(it)).unwrap_or_default();
        let Ok(RerunCommand { mut selection, execution }) =
            RerunCommand::try_parse_from(words.iter().skip(1))
        else {
            return refuse(
                Exit::BadInput,
                format!("the results do not say how to run {} again", case.id),
            );
        };
        // Templates are still read from disk. The run's own directory is gone if the results come
        // from another machine.
        let stored = read_inputs(&journal.folder)?;
        let directory = Path::new(journal.run.directory.as_deref().unwrap_or_default());
        let is_elsewhere =
            directory.is_dir() && std::env::current_dir().is_ok_and(|here| here != directory);
        let place = |path: &String| match is_elsewhere && !path.starts_with(BUILTIN) {
            true => directory.join(path).display().to_string(),
            false => path.clone(),
        };
        selection
            .plans
            .iter_mut()
            .chain(&mut selection.overlays)
            .for_each(|path| *path = place(path));
        selection.stored = stored.into_iter().map(|(path, text)| (place(&path), text)).collect();
        Ok(Self { journal, case, selection, execution })
    }
}
