//! Expands a test into cases by a depth-first search over its axes. It backtracks as soon as a drop
//! rule, the device or the selection rejects the values chosen so far.

use std::iter::{Enumerate, zip};
use std::ops::Range;
use std::slice;

use super::drops::{self, DropRule};
use super::order::AxisOrder;
use super::partial::PartialCase;
use super::selection::Selection;
use super::sequence;
use super::sweep::Sweep;
use crate::case::ANY_FORMAT;
use crate::device::{Device, FormatCodes};
use crate::ops::sequence::Undefined;
use crate::plan::value::{Destination, Op, TestFormat};
use crate::plan::{AxisArgument, Choice, Constant, Globs, Key, PlanAxis, Value, Vars};
use crate::reference::{ImageType, Random, Usage};

/// What the walk found at the end of one branch.
pub enum WalkStop {
    Case,
    /// `depth` axes were chosen before the one that broke the rule. `of_all` is set for a format
    /// that came from `all`, which is not counted as a dropped combination.
    Dropped {
        rule: &'static DropRule,
        depth: usize,
        of_all: bool,
    },
    /// Not listed by the device, not selected, or a duplicate.
    Filtered,
}

/// The way to one case of a test.
pub struct WalkPath {
    /// Each depth at which the choice is not the first candidate, with its position.
    choices: Box<[(u8, u32)]>,
    vars: usize,
}

pub struct Walk<'a> {
    pub partial: PartialCase<'a>,
    device: Option<&'a Device>,
    selection: Option<&'a Selection>,
    order: AxisOrder,
    /// The candidates left on each axis so far.
    pending: Vec<Enumerate<slice::Iter<'a, Choice>>>,
    /// The combinations of `vars` that are left, once every axis is chosen.
    pending_vars: Range<usize>,
    /// The `--where` conditions that can be decided at each depth.
    required: [Vec<&'a AxisArgument>; PlanAxis::ALL.len()],
    /// Whether to descend below a dropped value, so as to report each case that it removes.
    pub counts_drops: bool,
    /// Whether to check each sequence. Without that, a walk is quick and finds too many cases.
    pub checks_sequences: bool,
    /// Why the last sequence that dropped out did.
    pub undefined: Option<Undefined>,
    dropped: Option<(&'static DropRule, usize)>,
    id: String,
}

impl<'a> Walk<'a> {
    pub fn new(
        sweep: &'a Sweep,
        device: Option<&'a Device>,
        selection: Option<&'a Selection>,
    ) -> Self {
        let (partial, order) = (PartialCase::new(sweep), AxisOrder::of(&sweep.test));
        let mut walk = Self {
            pending: vec![partial.candidates(PlanAxis::Op).iter().enumerate()],
            partial,
            device,
            selection,
            pending_vars: 0..0,
            order,
            required: std::array::from_fn(|_| Vec::new()),
            checks_sequences: true,
            undefined: None,
            counts_drops: false,
            dropped: None,
            id: String::new(),
        };
        for argument in selection.iter().flat_map(|it| &it.conditions) {
            walk.required[walk.order.depth_of(slice::from_ref(&argument.condition))].push(argument);
        }
        walk
    }

    /// Goes to the next case, which [`Walk::partial`] then holds.
    pub fn next_case(&mut self) -> Option<&PartialCase<'a>> {
        self.find(|stop| matches!(stop, WalkStop::Case)).map(|_| &self.partial)
    }

    /// The way to the case that [`Walk::next_case`] has just found.
    pub fn path(&self) -> WalkPath {
        let positions = zip(&self.order.0, &self.pending)
            .map(|(&axis, left)| (self.partial.candidates(axis).len() - left.len() - 1) as u32);
        let choices = zip(0.., positions).filter(|&(_, position)| position > 0).collect();
        WalkPath { choices, vars: self.partial.vars }
    }

    /// Goes straight to a case that a walk of the same test has found.
    pub fn follow(&mut self, path: &WalkPath) -> &PartialCase<'a> {
        let mut choices = path.choices.iter().peekable();
        for depth in 0..self.order.0.len() {
            let position =
                choices.next_if(|it| usize::from(it.0) == depth).map_or(0, |it| it.1 as usize);
            let axis = self.order.0[depth];
            self.partial.choose(axis, &self.partial.candidates(axis)[position], position);
            self.is_listed(axis);
        }
        self.partial.vars = path.vars;
        self.partial.assemble_sequence();
        &self.partial
    }

    /// Why the value chosen at `depth` is rejected, if it is.
    fn check_choice(&mut self, depth: usize) -> Option<WalkStop> {
        let axis = self.order.0[depth];
        let wanted =
            self.required[depth].iter().all(|argument| argument.keeps(&self.partial.chosen));
        if !wanted
            || !self.is_listed(axis)
            || !self.may_be_selected(axis)
            || self.is_duplicate(axis)
        {
            return Some(WalkStop::Filtered);
        }
        self.dropped = self.dropped.filter(|&(_, since)| since < depth);
        if let Some((rule, depth)) = self.dropped.filter(|_| !self.counts_drops) {
            return Some(WalkStop::Dropped { rule, depth, of_all: false });
        }

        let PartialCase { sweep, case, chosen, .. } = &self.partial;
        let of_all = match axis {
            PlanAxis::Type => self.is_from_all([PlanAxis::Order, PlanAxis::Type]),
            PlanAxis::ToType => self.is_from_all([PlanAxis::ToOrder, PlanAxis::ToType]),
            _ => false,
        };
        let expects_error =
            || !sweep.test.expect_error.is_empty() && Key::ExpectError.ops().contains(&case.op);
        let broken = drops::at(axis).iter().copied().find(|rule| {
            (self.dropped.is_none() || of_all && rule.is_about_formats)
                && (rule.is_broken)(&self.partial, case)
                && (!rule.refused_by_driver || of_all && rule.is_about_formats || !expects_error())
        });
        let excluded =
            || sweep.exclusions.exclude(&sweep.test, depth, chosen).then_some(&drops::EXCLUDED);
        let rule = broken.or_else(excluded)?;
        let of_all = of_all && rule.is_about_formats;
        if self.counts_drops && !of_all {
            self.dropped.get_or_insert((rule, depth));
            return None;
        }
        Some(WalkStop::Dropped { rule, depth, of_all })
    }

    fn is_from_all(&self, axes: [PlanAxis; 2]) -> bool {
        axes.iter().any(|&axis| {
            matches!(
                self.partial.chosen.on(axis).value,
                Value::Order(Constant { from_all: true, .. })
                    | Value::Type(Constant { from_all: true, .. })
            )
        })
    }

    /// For a format from `all`, whether the device lists it. A format that the reference cannot
    /// judge is marked, and replaced by a placeholder for the later axes.
    fn is_listed(&mut self, axis: PlanAxis) -> bool {
        let (side, axes) = match axis {
            PlanAxis::Type | PlanAxis::Access => (0, [PlanAxis::Order, PlanAxis::Type]),
            PlanAxis::ToType => (1, [PlanAxis::ToOrder, PlanAxis::ToType]),
            _ => return true,
        };
        if axis != PlanAxis::Access {
            self.partial.unjudgeable[side] = false;
        }
        let device = self.device.filter(|_| self.is_from_all(axes));
        let unnamed = axes.iter().any(|&axis| {
            matches!(
                self.partial.chosen.on(axis).value,
                Value::Order(Constant { like: None, .. })
                    | Value::Type(Constant { like: None, .. })
            )
        });
        let case = &mut self.partial.case;
        let (op, usage, to_usage) = (case.op, [case.usage()], [case.destination_usage()]);
        let (image, format, usages) = match (axis, &mut case.to) {
            (PlanAxis::ToType, Some(Destination::Image { image, format, .. })) => {
                (*image, format, &to_usage[..])
            }
            (PlanAxis::Access, _) if op != Op::Formats => {
                (case.image, &mut case.format, &usage[..])
            }
            _ => (case.image, &mut case.format, Usage::ALL),
        };
        if device
            .is_some_and(|it| !usages.iter().any(|&usage| is_in_all(it, op, image, *format, usage)))
        {
            return false;
        }
        if unnamed || device.is_some() && !format.like.is_legal() {
            format.like = ANY_FORMAT;
            self.partial.unjudgeable[side] = true;
        }
        true
    }

    /// False if `axis` completes the start of an ID that no `--case` can match.
    fn may_be_selected(&mut self, axis: PlanAxis) -> bool {
        self.globs().filter(|_| axis == PlanAxis::Type).is_none_or(|globs| {
            self.partial.write_stem(&mut self.id);
            globs.may_match(&self.id)
        })
    }

    fn globs(&self) -> Option<&'a Globs> {
        self.selection?.cases.as_ref()
    }

    /// Chooses a combination of `vars`, which completes a case.
    fn choose_vars(&mut self, combination: usize) -> WalkStop {
        self.partial.vars = combination;
        let is_selected = self.globs().is_none_or(|globs| {
            self.partial.write_id(&mut self.id);
            globs.matches(&self.id)
        });
        match self.dropped {
            _ if !is_selected => WalkStop::Filtered,
            Some((rule, depth)) => WalkStop::Dropped { rule, depth, of_all: false },
            None if self.partial.case.op == Op::Sequence && self.checks_sequences => {
                self.partial.assemble_sequence();
                self.undefined = sequence::check(&self.partial).err();
                let dropped = WalkStop::Dropped {
                    rule: &sequence::UNDEFINED,
                    depth: self.order.0.len(),
                    of_all: false,
                };
                if self.undefined.is_some() { dropped } else { WalkStop::Case }
            }
            None => WalkStop::Case,
        }
    }

    /// Chooses a value on each axis at random. Returns the case, unless that drops out.
    pub fn draw(&mut self, random: &mut Random) -> Option<&PartialCase<'a>> {
        /// How many values are tried on an axis before the earlier ones are given up.
        const TRIES: usize = 4;
        for depth in 0..self.order.0.len() {
            let (axis, candidates) =
                (self.order.0[depth], self.partial.candidates(self.order.0[depth]));
            (0..TRIES.min(candidates.len())).find(|_| {
                let position = random.within(0..=candidates.len() - 1);
                self.partial.choose(axis, &candidates[position], position);
                self.check_choice(depth).is_none()
            })?;
        }
        let combination = random.within(0..=self.partial.test_vars().map_or(1, Vars::count) - 1);
        matches!(self.choose_vars(combination), WalkStop::Case).then_some(&self.partial)
    }

    /// Whether an earlier value of `to` has given the destination that `axis` completes.
    fn is_duplicate(&self, axis: PlanAxis) -> bool {
        let partial = &self.partial;
        if axis != PlanAxis::ToOrigin || partial.target == 0 {
            return false;
        }
        let mut earlier =
            partial.candidates(PlanAxis::To).iter().zip(&partial.sweep.targets[..partial.target]);
        earlier.any(|(to, parts)| {
            let gives_part =
                |&axis: &PlanAxis| !partial.case.applies(axis) || partial.is_given_by(parts, axis);
            to.word == partial.chosen.on(PlanAxis::To).word
                && PlanAxis::TO_PARTS.iter().all(gives_part)
        })
    }
}

impl Iterator for Walk<'_> {
    type Item = WalkStop;

    fn next(&mut self) -> Option<WalkStop> {
        loop {
            if let Some(combination) = self.pending_vars.next() {
                return Some(self.choose_vars(combination));
            }
            let depth = self.pending.len().checked_sub(1)?;
            let Some((position, choice)) = self.pending[depth].next() else {
                self.pending.pop();
                continue;
            };
            self.partial.choose(self.order.0[depth], choice, position);
            if let Some(stop) = self.check_choice(depth) {
                return Some(stop);
            }
            match self.order.0.get(depth + 1) {
                Some(&next) => self.pending.push(self.partial.candidates(next).iter().enumerate()),
                None => self.pending_vars = 0..self.partial.test_vars().map_or(1, Vars::count),
            }
        }
    }
}

/// Whether `all` includes `format`: for `formats`, if the device must list it.
fn is_in_all(device: &Device, op: Op, image: ImageType, format: TestFormat, usage: Usage) -> bool {
    match op {
        Op::Formats => {
            FormatCodes::from(format.like) == format.codes
                && device.must_list(format.like, image, usage)
        }
        _ => device.formats(image, usage).contains(&format.codes),
    }
}
