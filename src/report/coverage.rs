//! What a run's sequences and its budget covered, and what a hunt found, in words.

use std::collections::BTreeMap;
use std::time::Duration;

use indicatif::HumanCount;

use super::merge::Run;
use crate::budget::CoverageCounter;
use crate::case::test_of;
use crate::journal::{BudgetRecord, HuntTotals};
use crate::outcome::{Outcome, SequenceCoverage};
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

    /// For a run with a budget: how much of all that it could have run it did.
    pub fn budget_lines(&self) -> Vec<String> {
        let Some(BudgetRecord { seconds, all }) = &self.header.budget else { return Vec::new() };
        let time =
            humantime::format_duration(Duration::try_from_secs_f64(*seconds).unwrap_or_default());
        let planned = BTreeMap::from_iter(
            self.journals.iter().map(|it| (it.run.shard, it.run.cases as usize)),
        );
        let planned = planned.values().sum();
        if self.cases.len() >= planned {
            return vec![format!("{time}, which was enough for every case")];
        }
        let mut counter = CoverageCounter::default();
        for case in self.cases.iter().filter(|case| case.observation.outcome != Outcome::Skip) {
            counter
                .add(test_of(&case.id), case.axes.iter().map(|(axis, value)| (&**axis, &**value)));
        }
        let (own, skipped) =
            (counter.coverage, self.count(|case| case.observation.outcome == Outcome::Skip));
        let part =
            |own: usize, all, noun| format!("{} of {}", HumanCount(own as u64), count(all, noun));
        let basics = [
            part(own.tests, all.tests, "test"),
            part(own.operations, all.operations, "operation"),
            part(own.image_types, all.image_types, "image type"),
            part(own.formats, all.formats, "format"),
        ];
        let mut lines = vec![
            format!(
                "{time}, which ran {}",
                part(self.cases.len() - skipped, planned - skipped, "case")
            ),
            basics.join(", "),
            format!(
                "{}, {} of them",
                part(own.values, all.values, "axis value"),
                part(own.pairs, all.pairs, "pair")
            ),
        ];
        let cut_off = self.journals.iter().flat_map(|it| &it.end).flat_map(|end| &end.cut_off);
        let slow = cut_off.filter(|case| case.seconds >= 1.0);
        lines.extend(slow.map(|case| format!("cut off after {:.0} s: {}", case.seconds, case.id)));
        lines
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
