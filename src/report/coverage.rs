//! What a run's sequences covered, and what a hunt found, in words.

use indicatif::HumanCount;

use super::merge::Run;
use crate::journal::HuntTotals;
use crate::outcome::SequenceCoverage;
use crate::plan::sequence::StepKind;
use crate::text::count;

/// The most pairs of steps that are named as not met.
const MOST_NAMED: usize = 12;

impl Run<'_> {
    /// The totals of the hunts that it is made of, if it is any.
    pub fn hunt(&self) -> Option<HuntTotals> {
        let mut hunts = self.journals.iter().filter_map(|it| it.end.as_ref()?.hunt.as_ref());
        let mut totals = hunts.next()?.clone();
        hunts.for_each(|hunt| totals.add(hunt));
        Some(totals)
    }

    pub fn coverage(&self) -> SequenceCoverage {
        self.hunt().map(|hunt| hunt.coverage).unwrap_or_else(|| {
            let mut all = SequenceCoverage::default();
            self.cases
                .iter()
                .filter_map(|it| it.observation.coverage.as_ref())
                .for_each(|it| all.add(it));
            all
        })
    }
}

/// Empty without a sequence. Only a hunt, which should meet every pair of steps, `names_gaps`.
pub fn covered(coverage: &SequenceCoverage, names_gaps: bool) -> Vec<String> {
    if coverage.sequences == 0 {
        return Vec::new();
    }
    let kinds = Vec::from_iter(
        StepKind::ON_BYTES.iter().filter(|&&it| coverage.kinds >> it as u16 & 1 == 1),
    );
    let pairs = kinds.iter().flat_map(|&&first| kinds.iter().map(move |&&second| (first, second)));
    let gaps =
        pairs.filter(|&(first, second)| coverage.pairs[first as usize] >> second as u16 & 1 == 0);
    let gaps = Vec::from_iter(gaps.map(|(first, second)| format!("{first} then {second}")));
    let all = kinds.len() * kinds.len();
    let mut lines = vec![
        format!(
            "{} with {}",
            count(coverage.sequences as usize, "sequence"),
            count(coverage.steps as usize, "step")
        ),
        format!(
            "{} of the {all} ordered pairs of steps that the device allows met on the same bytes",
            all - gaps.len()
        ),
    ];
    if names_gaps && !gaps.is_empty() {
        let more = gaps
            .len()
            .checked_sub(MOST_NAMED + 1)
            .map(|it| format!(", and {} more", HumanCount(it as u64 + 1)));
        lines.push(format!(
            "not met: {}{}",
            gaps[..gaps.len().min(MOST_NAMED)].join(", "),
            more.unwrap_or_default()
        ));
    }
    lines
}
