//! Where a hunt's cases come from: a plan's, seed after seed, or ones whose axes are drawn at random.

use crate::bundled;
use crate::case::LeftOut;
use crate::expand::{Cases, PlannedCase};
use crate::plan::sequence::Sequence;
use crate::plan::value::Op;
use crate::plan::{Condition, PlanAxis, Value};
use crate::reference::Random;

/// The file that a hunt without a plan writes its own to, so that a case can be run again.
pub const DEFAULT_PLAN_FILE: &str = "hunt.toml";

/// Sequences get this many seconds for each that single operations get.
const SEQUENCES_SHARE: f64 = 3.0;
/// The seconds that a drawn case gets. A driver that builds a kernel for each work-group size could
/// otherwise take the whole timeout, and seem to hang.
const TIME_SLICE: f64 = 3.0;

/// Generated sequences, and single operations with every axis swept. It has far too many cases to run.
pub fn default_plan() -> String {
    let overlays = bundled::PLANS.get_dir("vendors").into_iter().flat_map(bundled::files);
    let overlays =
        Vec::from_iter(overlays.map(|file| format!("builtin:{}", file.path().display())));
    format!(
        "# What `cltest hunt` draws its cases from.\noverlays = {overlays:?}\n{}",
        include_str!("default.toml")
    )
}

pub struct CaseSource<'a> {
    cases: &'a Cases,
    first_seed: u64,
    /// How many seeds have been begun.
    seeds: u64,
    order: Order<'a>,
    /// What generated sequences do without, beside what the overlays leave out.
    left_out: Vec<LeftOut>,
}

enum Order<'a> {
    /// The cases that are left on this seed.
    Listed(Box<dyn Iterator<Item = PlannedCase> + 'a>),
    Drawn {
        random: Box<Random>,
        /// The tests that may have cases, each with whether it has sequences.
        tests: Vec<(usize, bool)>,
        /// What single operations and sequences have taken so far.
        seconds: [f64; 2],
    },
}

impl<'a> CaseSource<'a> {
    pub fn listed(cases: &'a Cases, first_seed: u64) -> Self {
        let order = Order::Listed(Box::new(cases.iter()));
        Self { cases, first_seed, seeds: 1, order, left_out: Vec::new() }
    }

    /// Each case gets a seed of its own.
    pub fn drawn(cases: &'a Cases, first_seed: u64) -> Self {
        let mut random = Box::new(Random::new(first_seed, ""));
        let tests = (0..cases.test_count()).filter_map(|test| {
            Some((test, cases.draw(test, &mut random)?.case.op == Op::Sequence))
        });
        let tests = tests.collect();
        Self {
            cases,
            first_seed,
            seeds: 0,
            order: Order::Drawn { random, tests, seconds: [0.0; 2] },
            left_out: Vec::new(),
        }
    }

    /// `None` if there is no case.
    pub fn next(&mut self) -> Option<PlannedCase> {
        let mut planned = match &mut self.order {
            Order::Listed(left) => left.next().or_else(|| {
                (*left, self.seeds) = (Box::new(self.cases.iter()), self.seeds + 1);
                left.next()
            })?,
            Order::Drawn { random, tests, seconds: [single, sequences] } => {
                let wants_sequence = *sequences <= SEQUENCES_SHARE * *single;
                let has_choice = tests.iter().any(|it| it.1 == wants_sequence);
                let wanted = Vec::from_iter(
                    tests.iter().filter(|it| !has_choice || it.1 == wants_sequence).map(|it| it.0),
                );
                self.seeds += 1;
                let mut drawn =
                    wanted.iter().find_map(|_| self.cases.draw(random.pick(&wanted), random))?;
                drawn.case.time_slice = Some(TIME_SLICE);
                drawn
            }
        };
        planned.case.seed = Some(self.first_seed.wrapping_add(self.seeds - 1));
        if planned.case.is_generated() && !self.left_out.is_empty() {
            planned.case.left_out = [&*planned.case.left_out, &self.left_out].concat().into();
        }
        Some(planned)
    }

    /// From now on, no generated sequence has all the kinds of step and the features of this one.
    pub fn leave_out(&mut self, sequence: &Sequence, reason: String) {
        let steps = Value::Steps(sequence.kinds(), sequence.features());
        let conditions = vec![Condition::new(PlanAxis::Step, vec![steps.into()])];
        self.left_out.push(LeftOut { conditions, causes: Vec::new(), reason });
    }

    pub fn charge(&mut self, op: Op, spent: f64) {
        if let Order::Drawn { seconds, .. } = &mut self.order {
            seconds[usize::from(op == Op::Sequence)] += spent;
        }
    }
}
