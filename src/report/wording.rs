//! Words and lines that the reports share.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::journal::CaseRecord;
use crate::outcome::{Failure, Observation, Outcome, TimelineStep};
use crate::text::{count, visible};

/// How often each item occurs, the most frequent first.
pub fn tally<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<(T, usize)> {
    let mut counts = BTreeMap::new();
    items.into_iter().for_each(|item| *counts.entry(item).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts
}

/// Cuts `lines` down to `most`, the last of which names the `full_report` that has the rest.
pub fn shorten(lines: &mut Vec<String>, most: usize, full_report: &str) {
    if lines.len() > most {
        let unshown = lines.drain(most - 1..).count();
        lines.push(format!("and {unshown} more, which {full_report} lists"));
    }
}

/// Why the case did not pass.
pub fn reason(case: &CaseRecord) -> &str {
    case.observation.reason.as_deref().unwrap_or(case.observation.outcome.name())
}

/// The reasons for which cases were skipped, with their counts.
pub fn skips<'a>(cases: impl IntoIterator<Item = &'a CaseRecord>) -> Vec<(&'a str, usize)> {
    tally(cases.into_iter().filter(|case| case.observation.outcome == Outcome::Skip).map(reason))
}

/// `(0.5, 2.5) of 7x3, level 1`, as far as the failure has these parts.
pub fn place(failure: &Failure) -> String {
    let mut place = match (failure.coordinate.as_str(), failure.size.as_str()) {
        (coordinate, "") => coordinate.to_owned(),
        ("", size) => format!("size {size}"),
        (coordinate, size) if coordinate.starts_with('(') => format!("{coordinate} of {size}"),
        (call, size) => format!("{call} (size {size})"),
    };
    if failure.level > 0 {
        place += &format!(", level {}", failure.level);
    }
    place
}

/// The steps of a failed sequence in columns, with a mark on those that had a part in the failure.
/// Of a long one it shows at `most` so many, and those with a part first.
pub fn timeline_lines(case: &CaseRecord, most: usize) -> Vec<String> {
    let steps = case.observation.failure.as_ref().map_or(&[][..], |failure| &failure.timeline);
    let shown =
        Vec::from_iter(steps.iter().filter(|it| steps.len() <= most || !it.role.is_empty()));
    let width =
        |text: fn(&TimelineStep) -> &str| shown.iter().map(|it| text(it).len()).max().unwrap_or(0);
    let (number, queue) = (width(|it| &it.step), width(|it| &it.queue));
    let lines = shown.iter().map(|it| {
        let role = if it.role.is_empty() { String::new() } else { format!("  <- {}", it.role) };
        format!("{:>number$}  {:queue$}  {}{role}", it.step, it.queue, it.text)
    });
    let others = steps.len() - shown.len();
    lines
        .chain(
            (others > 0)
                .then(|| format!("`cltest report` lists the {}", count(others, "other step"))),
        )
        .collect()
}

/// All that the journal holds of a case beyond a plain pass, as labelled lines.
pub fn detail_lines(case: &CaseRecord) -> Vec<(&'static str, String)> {
    let Observation { outcome, reason, notes, limited, checks_not_run, .. } = &case.observation;
    let mut lines = Vec::from_iter(reason.clone().map(|reason| (outcome.name(), reason)));
    if let Some(failure) = &case.observation.failure {
        lines.extend(failure.causes.iter().map(|cause| match failure.explanations.get(cause) {
            Some(explanation) => ("cause", format!("{cause}: {explanation}")),
            None => ("cause", cause.clone()),
        }));
        lines.extend([("at", place(failure)), ("got", failure.got.clone())]);
        lines.extend(failure.accepted.iter().map(|value| ("accepted", value.clone())));
        if !failure.rule.is_empty() {
            lines.push(("rule", format!("{} [{}]", failure.rule, failure.class)));
        }
        if failure.bad > 0 {
            let at_least = if failure.is_count_partial() { "at least " } else { "" };
            lines.push(("wrong", format!("{at_least}{}", count(failure.bad as usize, "sample"))));
        }
    }
    lines.extend(case.observation.repeats.map(|rate| ("rate", rate.to_string())));
    let left_out = case.observation.coverage.iter().flat_map(|it| &it.left_out);
    lines.extend(left_out.map(|reason| ("left out", reason.clone())));
    lines.extend(case.past_bounds.iter().map(|words| ("bound", words.clone())));
    lines.extend(
        (*checks_not_run > 0).then(|| ("not run", count(*checks_not_run as usize, "check"))),
    );
    lines.extend(
        notes.iter().map(|(name, n)| ("note", format!("{name}, {}", count(*n as usize, "time")))),
    );
    lines.extend(limited.clone().map(|limit| ("limited", limit)));
    lines.extend(case.known.iter().map(|reason| ("known", reason.clone())));
    if case.reproduced == Some(false) {
        lines.push(("again", "it did not recur in a fresh worker".to_owned()));
    }
    lines.extend(case.preceded_by.iter().map(|id| ("after", id.clone())));
    let log = case.observation.log.iter().flat_map(|log| log.lines());
    lines.extend(log.map(|line| ("log", line.to_owned())));
    lines.extend(case.rerun.clone().map(|command| ("rerun", command)));
    lines.retain(|(_, text)| !text.is_empty());
    lines
}

/// Text for a terminal. All of it passes through [`TextPage::line`], which escapes control
/// characters.
#[derive(Default)]
pub struct TextPage(String);

impl TextPage {
    pub fn line(&mut self, text: impl AsRef<str>) {
        self.0 += visible(text.as_ref()).trim_end();
        self.0.push('\n');
    }

    /// Ends the paragraph, if one is open.
    pub fn gap(&mut self) {
        if !self.0.is_empty() && !self.0.ends_with("\n\n") {
            self.0.push('\n');
        }
    }

    /// `lines` in a column, with `label` beside the first.
    pub fn field(
        &mut self,
        indent: usize,
        mut label: &str,
        lines: impl IntoIterator<Item: AsRef<str>>,
    ) {
        for line in lines {
            self.line(format!("{:indent$}{label:9} {}", "", line.as_ref()));
            label = "";
        }
    }

    pub fn finish(self) -> String {
        self.0
    }
}
