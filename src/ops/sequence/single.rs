//! The single operation that a step would be. The device's support for it, the overlays' rules
//! about it and its kernel are all those of that operation.

use std::sync::Arc;

use super::lowering::{Described, Lowering};
use crate::case::Case;
use crate::plan::sequence::{SequenceStep, StepKind};
use crate::plan::value::{Access, Destination, Length, MemFlag, Mips, Op, Size};
use crate::plan::{PlanAxis, Value};
use crate::reference::Addressing;

/// The axes whose defaults depend on others, each after those.
const IN_ORDER: [PlanAxis; 14] = {
    use PlanAxis::*;
    [
        Access,
        Builtin,
        Parameters,
        Program,
        BuildOptions,
        LocalSize,
        Sampler,
        Filter,
        Addressing,
        Coords,
        MipFilter,
        Lod,
        LodClamp,
        Pitch,
    ]
};

impl Lowering<'_> {
    /// An operation on an image; `None` for a buffer.
    pub fn operation_on(&self, op: Op, on: &Described) -> Option<Case> {
        let (object, limits) = (&on.object, self.case.limits);
        // The plan's `read_write` would ask for the list of such images, whatever a kernel does.
        let mem_flags = on.flags.iter().filter(|&flag| flag != MemFlag::ReadWrite).collect();
        Some(Case {
            op,
            image: object.shape.image,
            format: on.format?,
            size: Size::Exact(object.shape.size.map(Length::Fixed)),
            mem_flags,
            pitch: on.pitch,
            mips: if object.mip_levels > 0 { Mips::Count(object.mip_levels) } else { Mips::None },
            blocking: false,
            jitter: false,
            requires: self.case.requires.clone(),
            limits,
            ..self.blank.clone()
        })
    }

    /// `None` if the step has no image, or no operation is like it.
    pub fn single(
        &self,
        step: &SequenceStep,
        on: &Described,
        to: Option<&Described>,
    ) -> Option<Case> {
        let op = match step.kind {
            StepKind::Upload | StepKind::Download => Op::Transfer,
            StepKind::Fill => Op::Fill,
            StepKind::Copy => Op::Copy,
            StepKind::Read => Op::Read,
            StepKind::Write | StepKind::Modify => Op::Write,
            StepKind::Convert => Op::Convert,
            StepKind::MapRead | StepKind::MapWrite => Op::Map,
            StepKind::Query => Op::Query,
            _ => return None,
        };
        let image = if on.format.is_some() { on } else { to? };
        let mut case = self.operation_on(op, image)?;
        case.to = to.map(|to| match to.format.filter(|_| on.format.is_some()) {
            Some(format) => Destination::Image {
                image: to.object.shape.image,
                format,
                size: None,
                origin: None,
            },
            None => Destination::Buffer,
        });
        if op == Op::Transfer {
            case.pitch = self.blank.pitch;
        }
        case.pinned = step.pinned.clone().unwrap_or_else(|| Arc::clone(&case.pinned));
        case.vars = step.vars.clone().unwrap_or_else(|| Arc::clone(&case.vars));
        (case.template, case.expect_error) = (step.template.clone(), step.expect_error.clone());
        for axis in IN_ORDER {
            match step.axes.get(&axis) {
                _ if !case.applies(axis) => {}
                Some(value) => case.set(axis, value),
                None if axis == PlanAxis::Pitch => {}
                None => case.set(axis, &case.implied(axis).value),
            }
        }
        if op == Op::Read && !case.has_sampler() {
            case.addressing = Addressing::None;
        }
        if step.kind == StepKind::Modify {
            case.access = Access::ReadWrite;
        }
        case.jitter = step.axes.get(&PlanAxis::Jitter) == Some(&Value::Bool(true));
        case.blocking = step.is_blocking();
        Some(case)
    }
}
