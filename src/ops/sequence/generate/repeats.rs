//! Steps that are like earlier ones, as an application's are. A driver may take such a step to be
//! redundant, or reuse what it worked out for the first.

use std::sync::Arc;

use super::generator::Generator;
use crate::plan::sequence::{SequenceStep, StepKey, StepKind};
use crate::plan::value::{Number, Pinned, Regions};
use crate::plan::{PlanAxis, Value};

/// Drivers have fast clears for colours of zeros and ones.
const CLEAR_COLORS: [[f64; 4]; 4] =
    [[0.0; 4], [1.0; 4], [0.0, 0.0, 0.0, 1.0], [1.0, 0.0, 0.0, 1.0]];

impl Generator<'_> {
    /// A recent step with the same data: as it was, at another origin, or on another object. A
    /// migration may go back instead.
    pub fn repeated(&mut self) -> Option<SequenceStep> {
        let change = self.random.within(0..=3);
        let steps = self.lowering.pinned.steps.iter().rev();
        let recent = steps.filter(|it| it.kind <= StepKind::Migrate && !it.hold);
        let recent = recent.skip(usize::from(change < 2)).take(if change < 2 { 3 } else { 1 });
        let earlier = self.pick(&Vec::from_iter(recent.cloned()))?;
        let like = earlier.name.clone().filter(|_| StepKey::Like.applies_to(earlier.kind));
        let name = self.step(earlier.kind).name;
        let mut step = SequenceStep { name, like, after: Vec::new(), ..earlier };
        let is_image = self.lowering.described(step.source()?).format.is_some();
        match (change, step.axes.get_mut(&PlanAxis::Region)) {
            (..2, _) if step.kind == StepKind::Migrate => {
                step.to = Some(if step.migrates_to_host() { "device" } else { "host" }.into());
            }
            // A buffer's rectangle was chosen to fit with its padding.
            (_, Some(Value::Region(_, 2..))) if !is_image => {}
            (2, Some(Value::Region(Regions::Exact(region), parts))) => {
                let origin = &mut region.origin[self.random.within(0..=*parts - 1)];
                *origin = origin.checked_sub(1).map_or(1, |most| self.random.within(0..=most));
            }
            (2.., _) if !step.kind.has_destination() => {
                let alike = self.alive().into_iter().filter(|it| it.format.is_some() == is_image);
                step.on = self.pick(&Vec::from_iter(alike))?.object.name.clone();
            }
            _ => {}
        }
        Some(step)
    }

    /// In some sequences, most fills of images share two plain colours.
    pub fn clear_color(&mut self) -> Option<Arc<Pinned>> {
        let first = self.first_clear_color.filter(|_| !self.random.one_in(3))?;
        let color = CLEAR_COLORS[(first + self.random.within(0..=1)) % CLEAR_COLORS.len()];
        Some(Arc::new(Pinned { colors: vec![color.map(Number)], ..Pinned::default() }))
    }
}
