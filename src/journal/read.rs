//! One checked pass over a folder of results.

use std::collections::HashSet;
use std::path::Path;

use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_128;

use super::files::{JournalError, RESULTS, UNCONFIRMED};
use super::lines::JsonLines;
use super::{CaseRecord, EndRecord, Record, RunRecord, VERSION};

/// A set of case IDs, held as hashes so that a million of them stay small.
#[derive(Debug, Default)]
pub struct IdSet(HashSet<u128>);

impl IdSet {
    pub fn contains(&self, id: &str) -> bool {
        self.0.contains(&xxh3_128(id.as_bytes()))
    }

    fn insert(&mut self, id: &str) -> bool {
        self.0.insert(xxh3_128(id.as_bytes()))
    }
}

/// What a folder holds besides its final case records.
pub struct Scan {
    pub run: RunRecord,
    /// Present only if every case has its line.
    pub end: Option<EndRecord>,
    /// Every case with a record, final or unconfirmed.
    pub ids: IdSet,
    /// The failures that were still waiting for their rerun.
    pub unconfirmed: Vec<Vec<CaseRecord>>,
    /// The length of the journal without a torn last line.
    pub valid_bytes: u64,
    /// The same for the file of unconfirmed failures.
    pub unconfirmed_valid_bytes: u64,
}

/// Reads a folder, and passes each final case record to `visit`.
pub fn scan(folder: &Path, mut visit: impl FnMut(CaseRecord)) -> Result<Scan, JournalError> {
    scan_with(folder, |lines| lines.parse(), |case, _| visit(case))
}

/// The same, with another way to `parse` the lines after the first.
pub fn scan_with(
    folder: &Path,
    parse: impl Fn(&JsonLines) -> Result<Record, JournalError>,
    mut visit: impl FnMut(CaseRecord, &JsonLines),
) -> Result<Scan, JournalError> {
    let (run, mut lines) = open(folder)?;
    let (mut ids, mut end) = (IdSet::default(), None);
    while lines.advance()? {
        match parse(&lines)? {
            Record::Run(_) => {
                let problem = "a second run starts here; keep each run in its own folder";
                return Err(lines.damaged(problem));
            }
            Record::Case(case) => {
                check(&case, &run, &lines)?;
                if !ids.insert(&case.id) {
                    return Err(lines.damaged(format_args!("a second result for {:?}", case.id)));
                }
                visit(case, &lines);
            }
            Record::End(record) => end = Some(record),
        }
    }
    let end = end.filter(|end| ids.0.len() as u64 >= end.cases.unwrap_or(run.cases));

    let (mut unconfirmed, mut unconfirmed_valid_bytes) = (Vec::new(), 0);
    if let Some(mut lines) = JsonLines::open_if_present(&folder.join(UNCONFIRMED))? {
        while lines.advance()? {
            let mut group: Vec<CaseRecord> = lines.parse()?;
            group.iter().try_for_each(|case| check(case, &run, &lines))?;
            group.retain(|case| ids.insert(&case.id));
            unconfirmed.extend((!group.is_empty()).then_some(group));
        }
        unconfirmed_valid_bytes = lines.valid_bytes;
    }
    Ok(Scan { run, end, ids, unconfirmed, valid_bytes: lines.valid_bytes, unconfirmed_valid_bytes })
}

/// Reads the first line of a folder's journal.
pub fn open(folder: &Path) -> Result<(RunRecord, JsonLines), JournalError> {
    let mut lines = JsonLines::open(&folder.join(RESULTS))?;
    if !lines.advance()? {
        return Err(JournalError::Empty(folder.join(RESULTS)));
    }
    Ok((header(&lines)?, lines))
}

fn header(lines: &JsonLines) -> Result<RunRecord, JournalError> {
    /// The one field that every later version of the format must have.
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }

    if let Ok(Versioned { version }) = lines.parse()
        && version > VERSION.into()
    {
        return Err(lines.damaged(format_args!(
            "these results are in format {version}, and this cltest reads up to {VERSION}; \
             upgrade cltest"
        )));
    }
    match lines.parse()? {
        Record::Run(run) => match run.shard {
            Some([k, n]) if k == 0 || k > n => {
                Err(lines.damaged(format_args!("there is no shard {k}/{n}")))
            }
            _ if run.started.is_some() && run.start_time().is_none() => {
                Err(lines.damaged("`started` is not a time such as 2030-01-31T22:00:00Z"))
            }
            _ => Ok(*run),
        },
        _ => Err(lines.damaged("the first line must describe the run")),
    }
}

fn check(case: &CaseRecord, run: &RunRecord, lines: &JsonLines) -> Result<(), JournalError> {
    match case.rules.iter().find(|&&rule| rule >= run.rules.len()) {
        Some(rule) => Err(lines.damaged(format_args!("the run has no rule {rule}"))),
        None => Ok(()),
    }
}
