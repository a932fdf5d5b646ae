//! Which journals are shards of one run, and what a run lacks.

use std::path::Path;

use indicatif::HumanCount;

use super::record::{EndRecord, RunRecord};
use crate::text::count;

impl RunRecord {
    /// Why `other` cannot be a shard of the same run, if it cannot.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        let (a, b) = (self, other);
        let shards = |run: &Self| run.shard.map(|[_, n]| n);
        let budget = |run: &Self| run.budget.as_ref().map(|budget| budget.seconds);
        let checks = [
            (!a.device.is_same(&b.device), "its device differs"),
            (a.fingerprint != b.fingerprint, "its driver is another build"),
            (a.label != b.label, "its --label differs"),
            (a.seed != b.seed, "its seed differs"),
            (a.selection != b.selection, "its selection differs"),
            (shards(a) != shards(b), "its number of shards differs"),
            (a.max_memory != b.max_memory, "its --max-memory differs"),
            ((a.repeat, budget(a)) != (b.repeat, budget(b)), "its --repeat or --budget differs"),
            (
                (a.strict, a.pedantic) != (b.strict, b.pedantic),
                "its --strict or --pedantic differs",
            ),
            (a.digest != b.digest, "its plans, overlays or templates differ"),
        ];
        checks.into_iter().find_map(|(differs, what)| differs.then_some(what))
    }

    /// How far a journal with `done` cases got, if not to its `end`.
    pub fn missing_cases(&self, done: usize, end: Option<&EndRecord>) -> Option<String> {
        if self.is_hunt {
            let totals = end.and_then(|end| end.hunt.as_ref());
            return totals
                .is_none_or(|it| it.was_stopped)
                .then(|| "the hunt was stopped early".into());
        }
        let Some(end) = end else {
            let what = self.shard.map_or("the run".to_owned(), |[k, n]| format!("shard {k}/{n}"));
            let planned = count(self.cases as usize, "case");
            return Some(format!("{what} stopped after {} of {planned}", HumanCount(done as u64)));
        };
        let case = end.cut_off.iter().find(|case| case.may_hang)?;
        Some(format!(
            "{} may hang: it had run for {:.0} s when the budget ran out",
            case.id, case.seconds
        ))
    }
}

/// Whether the folders of two shards, among `all`, show that they are of different runs: they lie
/// in different folders, and one of them has other shards beside it.
pub fn are_kept_apart<'a>(a: &Path, b: &Path, mut all: impl Iterator<Item = &'a Path>) -> bool {
    let is_beside = |other: &Path, own: &Path| other != own && other.parent() == own.parent();
    a.parent() != b.parent() && all.any(|other| is_beside(other, a) || is_beside(other, b))
}

/// The shards that none of these `parts` of one run is, in words.
pub fn missing_shards(parts: &[&RunRecord]) -> Option<String> {
    let [_, n] = parts.first()?.shard?;
    let is_here = |k| parts.iter().any(|part| part.shard == Some([k, n]));
    let mut missing = (1..=n).filter(|&k| !is_here(k)).map(|k| format!("{k}/{n}"));
    let listed: Vec<_> = missing.by_ref().take(16).collect();
    let more = if missing.next().is_some() { " and more" } else { "" };
    match listed.as_slice() {
        [] => None,
        [shard] => Some(format!("shard {shard} is missing")),
        shards => Some(format!("shards {}{more} are missing", shards.join(", "))),
    }
}
