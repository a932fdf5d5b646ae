//! An overlay's rules: what is expected of the cases that they match.

use super::alias::Aliases;
use super::at_most::AtMost;
use super::axis::PlanAxis;
use super::choice::{Choice, Chosen, Value};
use super::condition::Condition;
use super::globs::Globs;
use super::matcher::Matcher;
use super::node::Node;
use super::problem::{Parsed, Problems};
use super::spelling;
use super::test::Test;
use super::tolerance::Tolerance;
use crate::device::ErrorCode;
use crate::outcome::{BUILD_FAILED, is_unnamed};
use crate::reference::{Cause, Note};

words! {
    /// What a rule expects in place of a pass.
    pub enum Expect { Fail, Crash, Timeout, Flaky, Skip }
}

#[derive(Clone, Debug, Default)]
pub struct Rule {
    /// `FILE:LINE`.
    pub origin: String,
    /// `None` for a rule that only changes the tolerance.
    pub expect: Option<Expect>,
    pub causes: Vec<String>,
    /// The calls or questions in which it accepts its causes; empty for any.
    pub about: Vec<String>,
    pub at_most: Option<AtMost>,
    pub reason: String,
    pub bug: Option<String>,
    pub tolerance: Tolerance,
    /// Whether its overlay is shared between plans, and no test of this run has the values in its
    /// `where`. It is then not reported as stale for matching nothing.
    pub for_other_plans: bool,
    /// Whether `--overlay` names its overlay.
    pub is_given: bool,
    pub matcher: Matcher,
    pub conditions: Vec<Condition>,
    pub cases: Option<Globs>,
}

/// The causes that a rule may name.
pub fn nameable_causes() -> impl Iterator<Item = &'static str> {
    let causes = Cause::ALL.iter().map(|cause| cause.name());
    let notes = Note::ALL.iter().map(|note| note.name());
    causes.chain([BUILD_FAILED]).chain(notes).chain(ErrorCode::NAMES.iter().map(|row| row.1))
}

impl Rule {
    pub(super) fn read(node: &Node, aliases: &Aliases) -> Parsed<Self> {
        node.entries()?;
        let mut problems = Problems::default();
        let keys = [
            "match",
            "where",
            "cases",
            "expect",
            "tolerance",
            "cause",
            "about",
            "at_most",
            "reason",
            "bug",
        ];
        let fields = node.fields(&keys, &mut problems);
        let found = &mut problems;
        let expectations = Expect::ALL.iter().map(|&expect| (expect.name(), expect)).collect();
        let rule = Self {
            origin: node.site.origin(),
            expect: fields.read("expect", found, |node| node.word("expectation", expectations)),
            causes: fields
                .read("cause", found, |node| node.each_nonempty(cause))
                .unwrap_or_default(),
            about: fields
                .read("about", found, |node| node.each_nonempty(Node::string))
                .unwrap_or_default(),
            at_most: fields.read("at_most", found, AtMost::read),
            reason: found.keep(fields.need("reason").and_then(reason)).unwrap_or_default(),
            bug: fields.read("bug", found, Node::string),
            tolerance: fields.read("tolerance", found, Tolerance::read).unwrap_or_default(),
            for_other_plans: false,
            is_given: false,
            matcher: fields.read("match", found, Matcher::read).unwrap_or_default(),
            conditions: fields
                .read("where", found, |node| Condition::read_table(node, aliases))
                .unwrap_or_default(),
            cases: fields.read("cases", found, Globs::read),
        };

        if fields.get("expect").is_none() && fields.get("tolerance").is_none() {
            problems.add(node.site.problem("a rule needs `expect` or `tolerance`"));
        }
        let has_causes = match rule.expect {
            Some(expect) => matches!(expect, Expect::Fail | Expect::Flaky),
            None => fields.get("expect").is_some(),
        };
        for key in ["cause", "at_most"] {
            if let Some(node) = fields.get(key).filter(|_| !has_causes) {
                problems.add(
                    node.site.problem(format!("`{key}` needs `expect = \"fail\"` or \"flaky\"")),
                );
            }
        }
        if let Some(about) = fields.get("about").filter(|_| fields.get("cause").is_none()) {
            problems.add(about.site.problem("`about` needs a `cause`"));
        }
        let needs_step = |cause: &String| cause.parse().is_ok_and(Cause::is_of_sequences);
        if rule.causes.iter().any(needs_step) && !Condition::any_on_steps(&rule.conditions) {
            let site = fields.get("cause").map_or(&node.site, |cause| &cause.site);
            let problem = site.problem("a rule may name this cause only together with a `step`");
            problems.add(problem.help("add one to `where`, such as step = \"fill | read\""));
        }
        let is_status = |cause: &String| {
            cause == Cause::NoError.name()
                || cause.parse::<Cause>().is_err() && cause.parse::<Note>().is_err()
        };
        let has_no_samples = !rule.causes.is_empty() && rule.causes.iter().all(is_status);
        if let Some(bound) = fields.get("at_most").filter(|_| has_no_samples) {
            let problem = bound.site.problem("this cause has no wrong samples to bound");
            problems.add(problem.help("name the calls that it may come from with `about`"));
        }
        problems.or(rule)
    }

    /// Whether it can match a case of the plan with this name.
    pub fn is_for(&self, plan: &str) -> bool {
        self.matcher.fits_plan(plan)
            && self.cases.as_ref().is_none_or(|cases| cases.may_match(&format!("{plan}.")))
    }

    /// Whether `test` sweeps one of the values on each axis of `where`.
    pub(super) fn is_about(&self, test: &Test) -> bool {
        self.conditions.iter().all(|condition| is_asked_by(condition, test))
    }

    pub fn matches(&self, id: &str, chosen: &Chosen) -> bool {
        self.conditions.iter().all(|condition| condition.holds(chosen))
            && self.cases.as_ref().is_none_or(|cases| cases.matches(id))
    }

    /// Whether it accepts its causes in this call or question.
    pub fn allows(&self, subject: &str) -> bool {
        self.about.is_empty() || self.about.iter().any(|own| own.eq_ignore_ascii_case(subject))
    }

    /// Of the rules without a cause that match a case, the one that counts: the last. Beside a rule
    /// with a cause, a `fail` without a bound would hide every new fault, so it is ignored.
    pub fn deciding<'a>(matching: impl Iterator<Item = &'a Self> + Clone) -> Option<&'a Self> {
        let some_cause = matching.clone().any(|rule| !rule.causes.is_empty());
        let counts = |rule: &&Self| match rule.expect {
            Some(Expect::Fail) if some_cause => rule.causes.is_empty() && rule.at_most.is_some(),
            expect => expect.is_some() && rule.causes.is_empty(),
        };
        matching.filter(counts).last()
    }
}

fn cause(node: &Node) -> Parsed<String> {
    let name = spelling::normalize(node.text()?);
    // An error code that has no name, as reports show it.
    if name.strip_prefix("error_").is_some_and(|code| code.parse::<u32>().is_ok()) {
        return Ok(name);
    }
    if is_unnamed(&name) {
        let problem = node.site.problem("no rule may name this cause, since any fault can have it");
        return Err(problem
            .help("leave `cause` out, and narrow the rule with `where`, `cases` and `at_most`"));
    }
    node.word("cause", nameable_causes().map(|name| (name, name.to_owned())).collect())
}

fn reason(node: &Node) -> Parsed<String> {
    Some(node.string()?).filter(|text| !text.is_empty()).ok_or_else(|| node.expected("a reason"))
}

/// Whether `test` sets one of the condition's values, or leaves the axis at a default that is one.
fn is_asked_by(condition: &Condition, test: &Test) -> bool {
    let row = condition.axis.row();
    let is_all = |choice: &Choice| choice.value == Value::All;
    let is_named = |own: &Choice| {
        is_all(own) || condition.choices.iter().any(|it| is_all(it) || it.word == own.word)
    };
    test.ops().any(|op| row.ops.contains(&op))
        && match test.axes.get(&condition.axis) {
            Some(set) => set.iter().any(is_named),
            None if matches!(condition.axis, PlanAxis::Step | PlanAxis::Using) => true,
            None => condition.axis.is_format() || is_named(&row.named[0]),
        }
}
