//! The order in which a walk chooses the axes.

use crate::plan::value::Op;
use crate::plan::{Condition, PlanAxis, Test};

/// The axes that depend on others. Each comes after those that its default or a drop rule reads.
#[rustfmt::skip]
const DEPENDENT: &[PlanAxis] = {
    use PlanAxis::*;
    &[
        Subject, Program, Parameters, Mix, Images, Relaunch, Argument, Recording, Creation, UploadFrom, Image, Order,
        Type, MemFlags, Access, To, ToImage, ToOrder, ToType, Builtin, Mips, Sampler, Samplers, Filter,
        Addressing, Coords, MipFilter, Lod, LodClamp, Pitch, Size, Level, Region, ToSize, ToOrigin, Jitter,
    ]
};

pub struct AxisOrder(pub Vec<PlanAxis>);

impl AxisOrder {
    /// The independent axes come last if they are swept, so that a dead end is not met again for
    /// each of their values. Otherwise they come first, and are chosen only once.
    pub fn of(test: &Test) -> Self {
        let is_free = |axis: &PlanAxis| *axis != PlanAxis::Step && !DEPENDENT.contains(axis);
        let free = PlanAxis::ALL.iter().copied().filter(is_free);
        let is_swept = |axis: &PlanAxis| test.axes.get(axis).is_some_and(|set| set.len() > 1);
        let (last, first): (Vec<_>, Vec<_>) =
            free.partition(|axis| *axis != PlanAxis::Op && is_swept(axis));
        // A sequence is checked against all the other axes.
        let steps =
            Vec::from_iter(test.ops().any(|op| op == Op::Sequence).then_some(PlanAxis::Step));
        Self([&first, DEPENDENT, &last, &steps].concat())
    }

    /// The depth at which all of `conditions` can be decided.
    pub fn depth_of(&self, conditions: &[Condition]) -> usize {
        let axes = Vec::from_iter(conditions.iter().flat_map(Condition::axes));
        self.0.iter().rposition(|axis| axes.contains(axis)).unwrap_or(0)
    }
}
