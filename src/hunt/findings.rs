//! A hunt's distinct failures, each in a folder of its own.

use std::fs;
use std::path::PathBuf;

use crate::case::Case;
use crate::journal::WriteError;
use crate::plan::bounds;
use crate::plan::sequence::StepKind;
use crate::plan::value::Op;
use crate::shrink::{Ending, Fault, PROGRAM_FILE, Reduction};

/// The most steps that a folder's name shows.
const NAMED_STEPS: usize = 8;

/// What failures of one finding have in common once they are shrunk.
#[derive(Clone, PartialEq)]
pub struct Signature {
    fault: Fault,
    op: Op,
    /// `None` if it is no sequence, or one that could not be shrunk.
    steps: Option<Vec<StepKind>>,
}

impl Signature {
    pub fn of(fault: &Fault, case: &Case) -> Self {
        let steps = case.sequence.as_ref().map(|it| it.all_steps().map(|step| step.kind).collect());
        Self { fault: fault.clone(), op: case.op, steps }
    }

    /// For a crash among several sequences, any of which may have caused it.
    pub fn with_any_steps(self) -> Self {
        Self { steps: Some(StepKind::ALL.repeat(bounds::STEPS)), ..self }
    }

    /// Whether a failure with the signature `whole` may shrink to this one.
    fn may_be_part_of(&self, whole: &Self) -> bool {
        let mut steps = whole.steps.iter().flatten();
        (&self.fault, self.op) == (&whole.fault, whole.op)
            && self.steps.iter().flatten().all(|own| steps.any(|step| step == own))
    }
}

pub struct Finding {
    signature: Signature,
    pub folder: PathBuf,
    /// How many failures were like it.
    pub cases: u64,
}

pub struct Findings {
    folder: PathBuf,
    /// In words.
    device: String,
    pub all: Vec<Finding>,
}

impl Findings {
    pub const fn new(folder: PathBuf, device: String) -> Self {
        Self { folder, device, all: Vec::new() }
    }

    /// The finding whose steps a failure has, among its others.
    pub fn likely(&mut self, failure: &Signature) -> Option<&mut Finding> {
        let likely = self.all.iter_mut().filter(|it| it.signature.may_be_part_of(failure));
        likely.max_by_key(|it| it.signature.steps.as_ref().map(Vec::len))
    }

    /// Counts a shrunk failure. If it is a new finding, writes its files and returns its folder.
    pub fn add(
        &mut self,
        fault: &Fault,
        reduction: &Reduction,
    ) -> Result<Option<PathBuf>, WriteError> {
        let mut signature = Signature::of(fault, &reduction.failing.case);
        // What was cut short or did not recur says little of its fault.
        let is_rough = reduction.ending != Ending::Finished;
        let same = match is_rough {
            true => self.all.iter_mut().rfind(|it| it.signature.may_be_part_of(&signature)),
            false => self.all.iter_mut().find(|it| it.signature == signature),
        };
        if let Some(finding) = same {
            finding.cases += 1;
            return Ok(None);
        }
        signature.steps.take_if(|_| reduction.ending == Ending::NotRepeated);
        let steps = signature.steps.iter().flatten().take(NAMED_STEPS).map(|step| step.name());
        let what =
            Vec::from_iter(steps.chain(signature.steps.is_none().then(|| signature.op.name())))
                .join("-");
        let name = format!(
            "{}-{}-{what}",
            self.all.len() + 1,
            fault.shown_in(&reduction.failing.observation)
        );
        let folder = self.folder.join(name);

        let program = reduction.program().ok().map(|text| (PROGRAM_FILE.into(), text));
        for (name, text) in reduction.plan_files(&self.device).into_iter().chain(program) {
            let path = folder.join(name);
            let written = path
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| fs::write(&path, text));
            written.map_err(|error| WriteError(path, error))?;
        }
        self.all.push(Finding { signature, folder: folder.clone(), cases: 1 });
        Ok(Some(folder))
    }
}
