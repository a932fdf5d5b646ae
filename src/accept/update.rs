//! The steps from an overlay's old text to its new one, and what changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::additions::Regressions;
use super::devices::match_keys;
use super::document::OverlayDocument;
use super::pruning::{Pruning, prune};
use crate::journal::RuleRecord;
use crate::plan::{Aliases, BUILTIN, Overlay, PlanAxis, Problems, Rule, oldest_and_later};
use crate::report::Run;
use crate::report::overlay::{CHECKSUM_PREFIX, HEADING_PREFIX, heading, new_rules};
use crate::text::count;

/// A new rule or bound can change what another rule accepts, so failures are looked for again.
const ROUNDS: usize = 4;

#[derive(Debug, thiserror::Error)]
pub enum AcceptError {
    #[error("{0}")]
    Invalid(Problems),
    #[error("{0} has its rules in a list; write each as a [[rule]] table")]
    RulesInline(String),
    #[error(
        "the `{key}` in [match] of {file} does not fit {device} of {folders}; change it, or give each device its own file"
    )]
    OtherDevice { file: String, key: &'static str, device: String, folders: String },
}

/// The overlay to bring up to date.
pub struct Target<'a> {
    pub path: &'a Path,
    /// With `\n` for its line ends. It is blank for a new file.
    pub text: &'a str,
}

impl Target<'_> {
    /// Whether it is the overlay that `run` had under this `name`. Results that were made elsewhere
    /// can tell only by the name of the file.
    pub fn is_named(&self, run: &Run, name: &str) -> bool {
        if name.starts_with(BUILTIN) {
            return false;
        }
        let there = Path::new(run.header.directory.as_deref().unwrap_or_default()).join(name);
        match (there.canonicalize(), self.path.canonicalize()) {
            (Ok(there), Ok(here)) if there == here => true,
            (Ok(_), _) if !self.path.ends_with(name) => false,
            _ => there.file_name() == self.path.file_name(),
        }
    }
}

pub struct Change {
    /// `match`, `removed`, `narrowed`, `raised` or `added`.
    pub kind: &'static str,
    pub lines: Vec<String>,
}

pub struct Update {
    pub text: String,
    pub changes: Vec<Change>,
    /// The rules that no case needed, and that the runs did not exercise, in words.
    pub kept: Vec<String>,
    /// The IDs of the failures that no rule in this overlay can accept.
    pub unaccepted: Vec<String>,
}

struct Updater<'a> {
    target: &'a Target<'a>,
    runs: &'a [Run<'a>],
    aliases: Aliases,
    text: String,
    changes: Vec<Change>,
}

impl Update {
    pub fn of(target: &Target, runs: &[Run]) -> Result<Self, AcceptError> {
        let axes = runs.iter().flat_map(|run| &run.cases).flat_map(|case| &case.axes);
        let formats = axes.filter(|(axis, _)| axis.ends_with("order") || axis.ends_with("type"));
        let formats = formats
            .filter_map(|(axis, word)| Some((axis.parse::<PlanAxis>().ok()?, word.as_str())));
        let aliases = Aliases::of_words(BTreeSet::from_iter(formats));
        let devices = Vec::from_iter(runs.iter().map(|run| &run.header.device));
        let text = if target.text.trim().is_empty() {
            heading(&Vec::from_iter(runs), &match_keys(&devices))
        } else {
            target.text.to_owned()
        };
        let mut updater = Updater { target, runs, aliases, text, changes: Vec::new() };

        updater.fit_devices()?;
        let kept = updater.prune()?;
        let unaccepted = updater.add()?;
        let Updater { mut text, changes, .. } = updater;
        if changes.is_empty() && !target.text.trim().is_empty() {
            text = target.text.to_owned();
        }
        Ok(Self { text, changes, kept, unaccepted })
    }
}

fn title(rule: &Rule) -> String {
    let expects = if rule.causes.is_empty() {
        rule.expect.map(|it| it.to_string()).unwrap_or_default()
    } else {
        rule.causes.join(", ")
    };
    format!("{}: {expects}: {}", rule.origin, rule.reason)
}

impl Updater<'_> {
    fn parse(&self) -> Result<(Overlay, OverlayDocument), AcceptError> {
        let name = self.target.path.display().to_string();
        let overlay =
            Overlay::parse(&name, &self.text, &self.aliases).map_err(AcceptError::Invalid)?;
        Ok((overlay, OverlayDocument::parse(&self.text).ok_or(AcceptError::RulesInline(name))?))
    }

    fn is_own(&self) -> impl Fn(&Run, &RuleRecord) -> bool + use<'_> {
        |run, rule| {
            rule.origin.rsplit_once(':').is_some_and(|(file, _)| self.target.is_named(run, file))
        }
    }

    /// Frees an overlay that `cltest report` generated from its one version of the driver. Refuses a run
    /// that the overlay is not for.
    fn fit_devices(&mut self) -> Result<(), AcceptError> {
        let mut document = self.parse()?.1;
        let pinned = document
            .driver_text()
            .filter(|it| self.text.contains(HEADING_PREFIX) && !it.contains('*'));
        if let Some((pinned, versions)) = pinned.map(String::from).zip(oldest_and_later(pinned)) {
            document.replace_driver_text(&versions);
            let lines = vec![format!("driver = {versions:?} in place of driver_text = {pinned:?}")];
            self.changes.push(Change { kind: "match", lines });
            self.text = document.text();
        }
        let matcher = self.parse()?.0.matcher;
        match self.runs.iter().find_map(|run| Some((run, matcher.misfit(&run.header.device)?))) {
            None => Ok(()),
            Some((run, key)) => Err(AcceptError::OtherDevice {
                file: self.target.path.display().to_string(),
                key,
                device: run.device(),
                folders: run.folders(),
            }),
        }
    }

    /// Returns the rules that were not exercised.
    fn prune(&mut self) -> Result<Vec<String>, AcceptError> {
        let ((overlay, mut document), mut kept) = (self.parse()?, Vec::new());
        let prunings = prune(&overlay, &mut document, self.runs, &self.is_own());
        for (rule, pruning) in prunings {
            let change = |kind, lines: Vec<String>| {
                let lines = lines.into_iter().map(|line| format!("  {line}"));
                Change { kind, lines: [title(rule)].into_iter().chain(lines).collect() }
            };
            match pruning {
                Pruning::Removed(lines) => self.changes.push(change("removed", lines)),
                Pruning::Narrowed(lines) => self.changes.push(change("narrowed", lines)),
                Pruning::NotExercised => kept.push(title(rule)),
            }
        }
        // The checksum of `cltest report --format overlay` no longer holds after a change.
        let text = document.text();
        self.text =
            text.split_inclusive('\n').filter(|line| !line.starts_with(CHECKSUM_PREFIX)).collect();
        Ok(kept)
    }

    /// Returns the IDs of the failures that remain.
    fn add(&mut self) -> Result<Vec<String>, AcceptError> {
        let (mut rounds, mut written) = (0..ROUNDS, Vec::new());
        loop {
            let (overlay, mut document) = self.parse()?;
            let regressions = Regressions::find(&overlay, self.runs, &self.is_own());
            let changes = self.changes.len();
            if rounds.next().is_some() && !regressions.ids.is_empty() {
                self.raise_bounds(&overlay, &mut document, &regressions);
                self.append_rules(&overlay, &document, &regressions, &mut written);
            }
            if self.changes.len() == changes {
                return Ok(regressions.ids.into_iter().map(String::from).collect());
            }
        }
    }

    fn raise_bounds(
        &mut self,
        overlay: &Overlay,
        document: &mut OverlayDocument,
        regressions: &Regressions,
    ) {
        for (&position, bound) in &regressions.bounds {
            document.set(
                position,
                "at_most",
                bound.to_string().parse().expect("a bound prints as TOML"),
            );
            let lines = vec![title(&overlay.rules[position]), format!("  at_most = {bound}")];
            self.changes.push(Change { kind: "raised", lines });
        }
        self.text = document.text();
    }

    /// Appends each device's new rules, except those that an earlier round has `written`.
    fn append_rules(
        &mut self,
        overlay: &Overlay,
        document: &OverlayDocument,
        regressions: &Regressions,
        written: &mut Vec<String>,
    ) {
        let mut by_device = BTreeMap::<_, Vec<_>>::new();
        for run in self.runs {
            by_device.entry(run.header.device.hardware()).or_default().push(run);
        }
        let is_shared = by_device.len() > 1 || !overlay.matcher.names_one_device();
        for runs in by_device.values() {
            let devices = Vec::from_iter(runs.iter().map(|run| &run.header.device));
            let own_match =
                is_shared.then(|| format!("match = {{ {} }}\n", match_keys(&devices).join(", ")));
            for rule in new_rules(runs, |case, symptom| regressions.needs_rule(case, symptom)) {
                let text = document.rule_header(&rule.plans)
                    + own_match.as_deref().unwrap_or_default()
                    + &rule.keys;
                if !written.contains(&text) {
                    self.text = format!("{}\n\n{text}", self.text.trim_end_matches('\n'));
                    let lines = vec![format!("{} ({})", rule.title, count(rule.cases, "case"))];
                    self.changes.push(Change { kind: "added", lines });
                    written.push(text);
                }
            }
        }
    }
}
