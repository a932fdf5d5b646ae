//! Points out the regressions that a bundled overlay knows.

use super::merge::Run;
use super::wording::tally;
use crate::findings::{RecordMatcher, Symptom, accepts, is_new};
use crate::plan::Overlay;
use crate::text::count;
use crate::verdict::Verdict;

impl Run<'_> {
    /// For each bundled overlay that fits the device and was not applied: the faults of this run
    /// that it knows.
    pub fn bundled_rules(&self) -> Vec<String> {
        let regressions =
            Vec::from_iter(self.cases.iter().filter(|case| case.verdict == Verdict::Regression));
        let overlays = (!regressions.is_empty()).then(Overlay::bundled).into_iter().flatten();
        let mut lines = Vec::new();
        for (name, Overlay { matcher, rules, .. }) in overlays {
            let is_applied =
                |origin: &str| self.header.rules.iter().any(|rule| rule.origin == origin);
            if !matcher.fits_device(Some(&self.header.device))
                || rules.iter().any(|rule| is_applied(&rule.origin))
            {
                continue;
            }
            let (mut matcher, mut cases, mut known) =
                (RecordMatcher::new(&rules, &self.header.device), 0, Vec::new());
            for &&case in &regressions {
                let (matching, before) = (matcher.matching(case).0, known.len());
                let is_known = |&it: &Symptom| {
                    is_new(case, it, &self.header.rules) && accepts(&rules, &matching, case, it)
                };
                known.extend(
                    Symptom::of(case).into_iter().filter(is_known).map(|symptom| symptom.cause),
                );
                cases += usize::from(known.len() > before);
            }
            let causes =
                Vec::from_iter(tally(known).into_iter().map(|(cause, _)| cause)).join(", ");
            lines.extend((cases > 0).then(|| {
                format!(
                    "--overlay {name}, which was not applied, knows faults in {}: {causes}",
                    count(cases, "regression")
                )
            }));
        }
        lines
    }
}
