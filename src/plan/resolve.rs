//! Applies a suite's overlays to its plans.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3;

use super::alias::Aliases;
use super::document::{Document, top_level};
use super::node::Entry;
use super::problem::{Parsed, Problems, Site};
use super::rule::Rule;
use super::sequence::SequenceSweep;
use super::suite::{LoadedDocument, Suite};
use super::test::{Test, add_to_total, check_keys_apply};
use super::value::Op;
use crate::device::{Device, DeviceIdentity};

/// A suite with the overlays that fit one device applied.
#[derive(Clone, Default)]
pub struct Resolved {
    /// The names of the plans, includes among them.
    pub plans: Vec<String>,
    /// The overlays that applied.
    pub overlays: Vec<String>,
    /// The overlays whose `[match]` does not fit; `true` for one given by `--overlay`.
    pub unmatched_overlays: BTreeMap<String, bool>,
    /// By `PLAN` and `PLAN.TEST`.
    pub descriptions: BTreeMap<String, String>,
    /// Every limit that a plan or overlay loosens, in words.
    pub loosened: Vec<String>,
    /// The rules that fit the device and can match these plans.
    pub rules: Vec<Rule>,
    /// The overlays' test overrides that name no test of these plans, in words.
    pub unused_overrides: Vec<String>,
    /// The origins of the rules whose `cases` name none of these plans, in overlays that are not
    /// shared.
    pub foreign_rules: Vec<String>,
    /// A hash of the tests and rules, whatever their paths and layout. It does not cover templates.
    pub digest: u64,
    pub tests: Vec<ResolvedTest>,
}

#[derive(Clone)]
pub struct ResolvedTest {
    /// `PLAN.TEST`.
    pub id: String,
    pub site: Site,
    pub test: Test,
    /// Its written sequences, if it has any.
    pub sequences: Option<Arc<SequenceSweep>>,
    /// The aliases that `all` includes.
    pub aliases: Aliases,
    /// The rules for its plan, as ascending positions in [`Resolved::rules`].
    pub rules: Arc<[usize]>,
}

/// A plan, or the tests that an overlay adds.
struct TestGroup<'a> {
    document: &'a Document,
    /// In the order of their file.
    tests: Vec<&'a Entry>,
    /// The plans whose overlays and aliases reach it.
    parents: BTreeSet<usize>,
    /// For added tests, the position of their overlay.
    added_by: Option<usize>,
}

impl TestGroup<'_> {
    fn is_target_of(&self, position: usize, overlay: &LoadedDocument) -> bool {
        self.added_by == Some(position)
            || (overlay.given || !overlay.parents.is_disjoint(&self.parents))
                && overlay.document.matcher.fits_plan(&self.document.name)
    }

    fn has(&self, name: &str) -> bool {
        let is_own = |test: &Entry| {
            self.tests.binary_search_by_key(&test.site.start(), |own| own.site.start()).is_ok()
        };
        self.document.test(name).is_some_and(is_own)
    }
}

impl Suite {
    /// Without a device, an overlay or rule that asks anything of one does not apply.
    pub fn resolve(&self, device: Option<&Device>, problems: &mut Problems) -> Resolved {
        let identity = device.map(Device::identity);
        let device = identity.as_ref();
        let fits = |overlay: &LoadedDocument| overlay.document.matcher.fits_device(device);
        self.resolve_with(&Vec::from_iter(self.overlays.iter().map(fits)), device, problems)
    }

    /// Resolves the suite once for each device-specific overlay that changes tests, so that `check`
    /// finds their errors without a device.
    pub fn resolve_each(&self) -> impl Iterator<Item = (Resolved, Problems)> {
        let always = |overlay: &LoadedDocument| overlay.document.matcher.fits_device(None);
        let always = Vec::from_iter(self.overlays.iter().map(always));
        let changes = |&position: &usize| self.overlays[position].document.changes_tests();
        let device_specific =
            Vec::from_iter((0..always.len()).filter(|&at| !always[at]).filter(changes));
        device_specific.into_iter().map(move |position| {
            let (mut fitting, mut problems) = (always.clone(), Problems::default());
            fitting[position] = true;
            (self.resolve_with(&fitting, None, &mut problems), problems)
        })
    }

    fn resolve_with(
        &self,
        fitting: &[bool],
        device: Option<&DeviceIdentity>,
        problems: &mut Problems,
    ) -> Resolved {
        let mut resolved = Resolved::default();
        let mut groups = Vec::from_iter(self.plans.iter().map(|plan| TestGroup {
            document: &plan.document,
            tests: plan.document.tests.iter().collect(),
            parents: plan.parents.clone(),
            added_by: None,
        }));
        let mut applied = Vec::new();
        for (position, overlay) in self.overlays.iter().enumerate() {
            let targets =
                Vec::from_iter(groups.iter().filter(|group| group.is_target_of(position, overlay)));
            let shown = overlay.document.context.location.to_string();
            if fitting[position] && (!targets.is_empty() || self.plans.is_empty()) {
                let added =
                    added_tests(position, overlay, &targets, &mut resolved.unused_overrides);
                groups.extend(added);
                applied.push((position, overlay));
                resolved.overlays.push(shown);
            } else {
                resolved.unmatched_overlays.insert(shown, overlay.must_match);
            }
        }

        let (mut rules, mut values) = (vec![Vec::new(); groups.len()], 0);
        for &(position, overlay) in &applied {
            let is_target =
                Vec::from_iter(groups.iter().map(|group| group.is_target_of(position, overlay)));
            for rule in
                overlay.document.rules.iter().filter(|rule| rule.matcher.fits_device(device))
            {
                let mut used = false;
                for ((group, rules), &is_target) in groups.iter().zip(&mut rules).zip(&is_target) {
                    if is_target && rule.is_for(&group.document.name) {
                        rules.push(resolved.rules.len());
                        used = true;
                    }
                }
                if used {
                    resolved.rules.push(Rule {
                        for_other_plans: overlay.is_shared,
                        is_given: overlay.given && !overlay.is_shared,
                        ..rule.clone()
                    });
                } else if !overlay.is_shared && !rule.matcher.names_plans() && !groups.is_empty() {
                    resolved.foreign_rules.push(rule.origin.clone());
                }
            }
        }
        for (group, rules) in groups.iter().zip(rules) {
            let overlays =
                applied.iter().filter(|(position, overlay)| group.is_target_of(*position, overlay));
            let added = resolved.add(
                self,
                group,
                &Vec::from_iter(overlays.copied()),
                rules.into(),
                &mut values,
            );
            if problems.keep(added).is_none() {
                return Resolved::default();
            }
        }
        let tests = HashMap::from_iter(resolved.tests.iter().map(|it| (it.id.as_str(), &it.test)));
        for &(position, overlay) in &applied {
            check_overrides(position, overlay, &groups, &tests, problems);
        }
        resolved.finish(problems);
        resolved
    }
}

/// The overlay's tests that have a new name and an `op`. Those with neither go to `unused`.
fn added_tests<'a>(
    position: usize,
    overlay: &'a LoadedDocument,
    targets: &[&TestGroup],
    unused: &mut Vec<String>,
) -> Option<TestGroup<'a>> {
    let document = &overlay.document;
    let is_new = |test: &&Entry| !targets.iter().any(|group| group.has(&test.name));
    let (tests, without_op): (Vec<_>, Vec<_>) = document
        .tests
        .iter()
        .filter(is_new)
        .partition(|test| top_level(&test.value, "op").is_some());
    unused.extend(without_op.iter().map(|test| {
        format!("{}: [test.{}] changes no test", test.site.origin(), test.site.text())
    }));
    let parents = targets.iter().flat_map(|group| &group.parents).copied().collect();
    (!tests.is_empty()).then_some(TestGroup { document, tests, parents, added_by: Some(position) })
}

/// Refuses an override's key that applies to none of the `tests` that it changes.
fn check_overrides(
    position: usize,
    overlay: &LoadedDocument,
    groups: &[TestGroup],
    tests: &HashMap<&str, &Test>,
    problems: &mut Problems,
) {
    let targets =
        Vec::from_iter(groups.iter().filter(|group| group.is_target_of(position, overlay)));
    for entry in &overlay.document.tests {
        let owners = targets.iter().filter(|group| group.has(&entry.name));
        let ids = owners.map(|group| format!("{}.{}", group.document.name, entry.name));
        let changed = ids.filter_map(|id| tests.get(id.as_str()));
        let ops: BTreeSet<_> = changed.flat_map(|test| test.ops()).collect();
        problems.keep(check_keys_apply(&entry.value, &Vec::from_iter(ops)));
    }
}

impl Resolved {
    /// Replaces the `repeat` of every test. Their timeouts were not chosen for that many, and so hold
    /// for each repetition.
    pub fn set_repeat(&mut self, repeat: u32) {
        for ResolvedTest { test, .. } in &mut self.tests {
            (test.repeat, test.times_each_repetition) = (Some(repeat), true);
        }
    }

    /// Adds the tests of `group`: its defaults, the overlays', its own keys, then the overlays'.
    fn add(
        &mut self,
        suite: &Suite,
        group: &TestGroup,
        overlays: &[(usize, &LoadedDocument)],
        rules: Arc<[usize]>,
        values: &mut usize,
    ) -> Parsed<()> {
        let plan = group.document;
        let later = overlays.iter().filter(|(position, _)| Some(*position) > group.added_by);
        let layers = Vec::from_iter([plan].into_iter().chain(later.map(|(_, own)| &own.document)));
        let parents = group.parents.iter().map(|&parent| &suite.plans[parent].document.aliases);
        let of_overlays = overlays.iter().rev().map(|(_, overlay)| &overlay.document.aliases);
        let aliases: Aliases = of_overlays.chain(parents).collect();

        // Errors are dropped here: loading has reported them, and kept only the valid tables.
        let mut base = Test::default();
        for layer in layers.iter().filter(|_| !group.tests.is_empty()) {
            layer
                .defaults
                .iter()
                .for_each(|defaults| drop(base.apply_defaults(defaults, &layer.context)));
        }
        for entry in &group.tests {
            let mut test = base.clone();
            for layer in &layers {
                let own = layer.test(&entry.name);
                own.into_iter().for_each(|own| drop(test.apply_table(&own.value, &layer.context)));
            }
            add_to_total(test.weight + aliases.iter().len(), &entry.site, values)?;
            let id = format!("{}.{}", plan.name, entry.name);
            self.descriptions.extend(test.description.clone().map(|text| (id.clone(), text)));
            let (site, aliases, rules) = (entry.site.clone(), aliases.clone(), rules.clone());
            let steps = test.sites.get("steps").filter(|_| test.ops().any(|op| op == Op::Sequence));
            let sequences = steps.map(|site| test.sequence.sweep(site)).transpose()?.flatten();
            let swept = sequences.iter().map(|it| it.choices.len() * it.length() / 4).sum();
            add_to_total(swept, &entry.site, values)?;
            let sequences = sequences.map(Arc::new);
            self.tests.push(ResolvedTest { id, site, test, sequences, aliases, rules });
        }
        self.descriptions.extend(plan.description.clone().map(|text| (plan.name.clone(), text)));
        self.plans.push(plan.name.clone());
        Ok(())
    }

    fn finish(&mut self, problems: &mut Problems) {
        let (mut ids, mut digest) = (BTreeMap::new(), Xxh3::new());
        for tests in self.tests.chunk_by(|one, other| Arc::ptr_eq(&one.rules, &other.rules)) {
            let ResolvedTest { aliases, rules, .. } = &tests[0];
            digest.update(format!("{:?}", (aliases, rules)).as_bytes());
            for &position in rules.iter() {
                let rule = &mut self.rules[position];
                rule.for_other_plans =
                    rule.for_other_plans && !tests.iter().any(|it| rule.is_about(&it.test));
            }
            for ResolvedTest { id, site, test, .. } in tests {
                if let Some(first) = ids.insert(id, site) {
                    let problem = site.problem(format!("two tests have the ID `{id}`"));
                    problems.add(problem.help(format!("the other is at {}", first.origin())));
                }
                let test = Test { weight: 0, ..test.clone() };
                digest.update(format!("{:?}", (id, test)).as_bytes());
            }
        }
        for rule in &self.rules {
            let mut rule = rule.clone();
            (rule.origin, rule.for_other_plans) = Default::default();
            digest.update(format!("{rule:?}").as_bytes());
        }
        self.digest = digest.digest();

        let of_tests = self.tests.iter().map(|resolved| &resolved.test.tolerance);
        let tolerances = of_tests.chain(self.rules.iter().map(|rule| &rule.tolerance));
        let loosened: BTreeSet<_> = tolerances.flat_map(|tolerance| tolerance.loosened()).collect();
        self.loosened = loosened.into_iter().collect();
    }
}
