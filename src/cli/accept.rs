//! `cltest accept`

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::output;
use super::results::{bad_input, read_journals};
use super::status::{CliError, CommandResult, Exit};
use crate::accept::{AcceptError, Change, Target, Update};
use crate::plan::{BUILTIN, bounds, is_overlay};
use crate::report::{Run, RunStatus, TextPage};
use crate::text::{self, count, visible};

/// How many lines of one change are printed, and how many items of a list.
const LISTED: usize = 12;

/// Brings an overlay up to date with the failures of some runs
///
/// It adds rules for new failures, and removes or narrows those whose fault the runs show to be
/// gone. Everything else in the file stays as it is written.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  cltest accept results --into known.toml
  cltest accept seed-1 seed-2 --into known.toml --dry-run

Exit status: 0 the overlay accepts every failure, 1 some cannot be accepted, 2 results
or an overlay that cannot be read, or that are for different devices, 3 the overlay
cannot be written, 4 no case ran.")]
pub struct AcceptArgs {
    /// Folders of results from `cltest run`, or folders of such folders
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The overlay, which is made if need be
    #[arg(long, value_name = "FILE")]
    into: PathBuf,
    /// Prints what would change, and writes nothing
    #[arg(long)]
    dry_run: bool,
}

impl AcceptArgs {
    pub fn run(self) -> CommandResult {
        let (old, name) = (self.read()?, self.into.to_string_lossy());
        let journals = read_journals(&self.folders)?;
        let runs = Run::merge(&journals);
        if runs.iter().all(|run| run.status() == RunStatus::NothingRan) {
            return Err(Exit::NothingRan.because("no case ran, so there is nothing to accept"));
        }
        let target = Target { path: &self.into, text: &old.replace("\r\n", "\n") };
        let was_applied =
            |run: &Run| run.header.overlays.iter().any(|overlay| target.is_named(run, overlay));
        let has_tests =
            old.lines().any(|line| line.trim_start().to_lowercase().starts_with("[test"));
        if has_tests && !is_overlay(&name) && !runs.iter().any(was_applied) {
            return Err(self.refuse("it is a plan; if it is an overlay, give it a [match]"));
        }
        let update = Update::of(&target, &runs).map_err(|error| match error {
            AcceptError::Invalid(problems) => problems.into(),
            error => bad_input(error),
        })?;

        let is_changed = update.text != target.text;
        if is_changed && !self.dry_run {
            if self.read()? != old {
                return Err(self.refuse("it changed in the meantime; run this again"));
            }
            let text = if old.contains("\r\n") {
                update.text.replace('\n', "\r\n")
            } else {
                update.text.clone()
            };
            replace(&self.into, &text).map_err(|error| {
                Exit::Unusable.because(visible(&format!("cannot write {name}: {error}")))
            })?;
        }
        output::print(&self.summary(&runs, &update, is_changed))?;
        Ok(if update.unaccepted.is_empty() { Exit::AsExpected } else { Exit::Regression })
    }

    /// Empty for a new file.
    fn read(&self) -> Result<String, CliError> {
        match self.into.try_exists() {
            _ if self.into.to_string_lossy().starts_with(BUILTIN) => {
                Err(self.refuse("it is bundled; name a file of your own"))
            }
            Ok(false) => Ok(String::new()),
            _ if !self.into.is_file() => Err(self.refuse("it is not a file")),
            _ => text::read(&self.into, bounds::FILE_BYTES)
                .map_err(|error| self.refuse(&error.to_string())),
        }
    }

    fn refuse(&self, why: &str) -> CliError {
        Exit::BadInput
            .because(visible(&format!("cannot accept into {}: {why}", self.into.display())))
    }

    fn summary(&self, runs: &[Run], update: &Update, is_changed: bool) -> String {
        let mut page = TextPage::default();
        for run in runs {
            page.field(
                0,
                "partial",
                run.incompleteness().map(|gaps| format!("{}: {gaps}", run.folders())),
            );
        }
        for Change { kind, lines } in &update.changes {
            // Of a removed rule, everything but a long list of IDs is shown.
            let is_id = |line: &&String| line.trim_start().starts_with('"') && !line.contains('#');
            let is_long = lines.len() > LISTED;
            page.field(0, kind, lines.iter().filter(|line| !is_long || !is_id(line)));
        }
        for (label, noun, heading, lines) in [
            ("kept", "rule", "that these runs did not exercise", &update.kept),
            ("FAILED", "failure", "that no rule in this overlay can accept", &update.unaccepted),
        ] {
            let heading =
                (!lines.is_empty()).then(|| format!("{} {heading}", count(lines.len(), noun)));
            page.field(
                0,
                label,
                heading
                    .into_iter()
                    .chain(lines.iter().take(LISTED).map(|line| format!("  {line}"))),
            );
        }
        let totals = ["added", "removed", "narrowed"].map(|kind| {
            format!("{} {kind}", update.changes.iter().filter(|change| change.kind == kind).count())
        });
        page.gap();
        page.line(match (is_changed, self.dry_run) {
            (false, _) => format!("{} is up to date", self.into.display()),
            (true, true) => format!(
                "{}: {}; not written, for --dry-run",
                self.into.display(),
                totals.join(", ")
            ),
            (true, false) => format!("{}: {}", self.into.display(), totals.join(", ")),
        });
        page.finish()
    }
}

/// Replaces the file, or the target of a link, in one step. It keeps its permissions.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    // Opening it tests the right to write it, and gives a new file the usual permissions.
    let permissions =
        fs::File::options().append(true).create(true).open(path)?.metadata()?.permissions();
    let path = path.canonicalize()?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(permissions)?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|error| error.error)
}
