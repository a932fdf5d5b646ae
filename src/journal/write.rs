//! Writes a folder of results, new or resumed.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde_json::value::RawValue;

use super::append::{Appender, WriteError};
use super::evidence::EvidenceWriter;
use super::files::{EVIDENCE, JournalError, LOSSES, RESULTS, UNCONFIRMED};
use super::read::{self, IdSet};
use super::{CaseRecord, EndRecord, LossRecord, Record, RunRecord};

/// Why a run cannot use a folder.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("another cltest run is writing to {}", .0.display())]
    InUse(PathBuf),
    #[error(
        "{} already holds results; continue that run with --resume, or choose another --out",
        .0.display()
    )]
    Occupied(PathBuf),
    #[error("cannot resume {}, which holds a different run:{}", .0.display(), .1)]
    Different(PathBuf, String),
    #[error(transparent)]
    Read(#[from] JournalError),
    #[error(transparent)]
    Write(#[from] WriteError),
}

/// What the earlier parts of a run left.
#[derive(Default)]
pub struct ResumeState {
    /// Whether there was an earlier part.
    pub exists: bool,
    /// Whether that reached the end of the run.
    pub has_ended: bool,
    /// The cases that have a record, final or unconfirmed.
    pub ids: IdSet,
    pub unconfirmed: Vec<Vec<CaseRecord>>,
    pub losses: Vec<LossRecord>,
}

pub struct Writer {
    folder: PathBuf,
    results: Appender,
    unconfirmed: Option<Appender>,
    /// The length of the file of unconfirmed failures that this run inherits.
    unconfirmed_bytes: u64,
    evidence: EvidenceWriter,
    /// How many losses all parts of the run have had.
    losses: usize,
    ended: bool,
}

impl Writer {
    /// Starts a run in a folder that holds none.
    pub fn create(folder: &Path, run: &RunRecord) -> Result<Self, OpenError> {
        let writer = Self::lock(folder)?;
        if writer.results.len() > 0 {
            return Err(OpenError::Occupied(folder.to_owned()));
        }
        Ok(writer.begin(run)?)
    }

    /// Continues `run`, or starts it if the folder holds none. `visit` sees each final case record.
    pub fn resume(
        folder: &Path,
        run: &RunRecord,
        visit: impl FnMut(CaseRecord),
    ) -> Result<(Self, ResumeState), OpenError> {
        let mut writer = Self::lock(folder)?;
        let scan = match read::scan(folder, visit) {
            Err(JournalError::Empty(_)) => return Ok((writer.begin(run)?, ResumeState::default())),
            scan => scan?,
        };
        let differences = differences(&scan.run, run);
        if !differences.is_empty() {
            return Err(OpenError::Different(folder.to_owned(), differences));
        }
        writer.results.truncate(scan.valid_bytes)?;
        writer.unconfirmed_bytes = scan.unconfirmed_valid_bytes;
        writer.ended = scan.end.is_some();
        // A line that was cut short costs its cases one more chance.
        let lines = fs::read_to_string(folder.join(LOSSES)).unwrap_or_default();
        let losses = Vec::from_iter(lines.lines().filter_map(|it| serde_json::from_str(it).ok()));
        writer.losses = losses.len();
        Ok((
            writer,
            ResumeState {
                exists: true,
                has_ended: scan.end.is_some(),
                ids: scan.ids,
                unconfirmed: scan.unconfirmed,
                losses,
            },
        ))
    }

    fn lock(folder: &Path) -> Result<Self, OpenError> {
        fs::create_dir_all(folder).map_err(|error| WriteError(folder.to_owned(), error))?;
        let results = Appender::open_locked(folder.join(RESULTS))?;
        let results = results.ok_or_else(|| OpenError::InUse(folder.to_owned()))?;
        let (folder, evidence) = (folder.to_owned(), EvidenceWriter::new(folder));
        Ok(Self {
            folder,
            results,
            unconfirmed: None,
            unconfirmed_bytes: 0,
            evidence,
            losses: 0,
            ended: false,
        })
    }

    fn begin(mut self, run: &RunRecord) -> Result<Self, WriteError> {
        // Files left by another run would be read as this run's.
        self.remove(UNCONFIRMED)?;
        self.remove(EVIDENCE)?;
        self.remove(LOSSES)?;
        self.results.truncate(0)?;
        self.results.append(&Record::Run(Box::new(run.clone())))?;
        Ok(self)
    }

    /// Writes a case's final record. Each case gets exactly one.
    pub fn write_case(&mut self, case: CaseRecord) -> Result<(), WriteError> {
        self.results.append(&Record::Case(case))
    }

    /// Saves failures that wait for their rerun, in case the run is killed. Readers count them
    /// until they have a final record.
    pub fn write_unconfirmed(&mut self, group: &[CaseRecord]) -> Result<(), WriteError> {
        let file = match &mut self.unconfirmed {
            Some(file) => file,
            None => {
                let mut file = Appender::open(self.folder.join(UNCONFIRMED))?;
                file.truncate(self.unconfirmed_bytes)?;
                self.unconfirmed.insert(file)
            }
        };
        file.append(&group)
    }

    /// Call this once every unconfirmed failure has its final record.
    pub fn clear_unconfirmed(&mut self) -> Result<(), WriteError> {
        (self.unconfirmed, self.unconfirmed_bytes) = (None, 0);
        self.remove(UNCONFIRMED)
    }

    pub fn write_evidence(
        &mut self,
        case: &CaseRecord,
        evidence: &RawValue,
    ) -> Result<(), WriteError> {
        self.evidence.write_if_room(case, evidence)
    }

    pub fn write_loss(&mut self, loss: &LossRecord) -> Result<(), WriteError> {
        self.losses += 1;
        let mut file = Appender::open(self.folder.join(LOSSES))?;
        file.truncate(file.len())?;
        file.append(loss)
    }

    pub fn end(&mut self, end: EndRecord) -> Result<(), WriteError> {
        let end = EndRecord { losses: (self.losses > 0).then_some(self.losses), ..end };
        if self.ended { Ok(()) } else { self.results.append(&Record::End(end)) }
    }

    fn remove(&self, name: &str) -> Result<(), WriteError> {
        let path = self.folder.join(name);
        match fs::remove_file(&path) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(WriteError(path, error)),
            _ => Ok(()),
        }
    }
}

/// A line for each thing that would give a case another result.
fn differences(earlier: &RunRecord, now: &RunRecord) -> String {
    let facts = |run: &RunRecord| {
        let device = &run.device;
        let flag = |on| if on { "on" } else { "off" }.to_owned();
        let given = |value: Option<String>| value.unwrap_or("not given".to_owned());
        [
            ("the device", format!("{:?}", [&device.platform, &device.name, &device.driver])),
            ("the fingerprint of the driver's libraries", format!("{:?}", run.fingerprint)),
            ("the list of plans", format!("{:?}", run.plans)),
            ("the selection", format!("{:?}", run.selection.join(" "))),
            ("--seed", run.seed.escape_debug().to_string()),
            ("--shard", given(run.shard.map(|[k, n]| format!("{k}/{n}")))),
            ("--label", given(run.label.as_ref().map(|label| format!("{label:?}")))),
            ("--repeat", given(run.repeat.map(|repeat| repeat.to_string()))),
            ("--budget", given(run.budget.as_ref().map(|budget| format!("{} s", budget.seconds)))),
            ("--max-memory", format!("{} bytes", run.max_memory)),
            ("hunting", flag(run.is_hunt)),
            ("--strict", flag(run.strict)),
            ("--pedantic", flag(run.pedantic)),
        ]
    };
    let lines: String = std::iter::zip(facts(earlier), facts(now))
        .filter(|(was, is)| was != is)
        .map(|((what, was), (_, is))| format!("\n  {what} was {was}, and is now {is}"))
        .collect();
    if lines.is_empty() && (&earlier.digest, earlier.cases) != (&now.digest, now.cases) {
        return "\n  a plan, an overlay, a template or cltest itself has changed".to_owned();
    }
    lines
}
