//! Holds an overlay's rules against the cases of results, which may have run without it.

use super::symptom::Symptom;
use crate::case::plan_of;
use crate::device::DeviceIdentity;
use crate::expand::RuleIndex;
use crate::journal::CaseRecord;
use crate::plan::{AxisWords, Chosen, Rule};
use crate::verdict::{self, Verdict};

pub struct RecordMatcher<'a> {
    index: RuleIndex<'a>,
    /// By rule.
    fits_device: Vec<bool>,
    words: AxisWords<'a>,
}

impl<'a> RecordMatcher<'a> {
    /// For the `rules` of an overlay whose `[match]` fits the device.
    pub fn new(rules: &'a [Rule], device: &DeviceIdentity) -> Self {
        let fits_device = rules.iter().map(|rule| rule.matcher.fits_device(Some(device))).collect();
        Self { index: RuleIndex::new(rules), fits_device, words: AxisWords::default() }
    }

    /// The positions of the rules that match `case`, ascending, and its values.
    pub fn matching(&mut self, case: &'a CaseRecord) -> (Vec<usize>, Chosen<'_>) {
        let chosen = self.words.chosen(&case.axes, case.uses.as_deref());
        let plan = plan_of(&case.id);
        let apply =
            |position: usize| self.fits_device[position] && self.index.all[position].is_for(plan);
        (self.index.matching(&case.id, &chosen, apply), chosen)
    }
}

/// Whether the `matching` rules would accept `case`, if `symptom` were its only one.
pub fn accepts(rules: &[Rule], matching: &[usize], case: &CaseRecord, symptom: Symptom) -> bool {
    let mut observation = case.observation.clone();
    observation
        .failure
        .iter_mut()
        .for_each(|failure| failure.causes = vec![symptom.cause.to_owned()]);
    verdict::judge(rules, matching, &observation).verdict != Verdict::Regression
}
