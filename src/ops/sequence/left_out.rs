//! Which steps the device cannot run, and which the overlays' rules or `exclude` leave out.

use std::cell::OnceCell;

use super::lowering::{Described, HeldMap, Lowering};
use super::objects::format_axes;
use super::refusal::{Lowered, Refusal};
use crate::case::{Case, LeftOut};
use crate::ops::bounds;
use crate::ops::support;
use crate::plan::sequence::{Feature, Features, SequenceStep, StepKind, StepKinds};
use crate::plan::value::{Destination, Op, Pitch};
use crate::plan::{Choice, Chosen, Condition, PlanAxis, ToValue, Value};
use crate::program::{MapMode, Place};
use crate::reference::{Cause, ChannelType, Note};

/// The value of `case` on an axis that applies to it.
fn value_of(case: &Case, axis: PlanAxis) -> Option<Value> {
    let ([order, ty], to) = (format_axes(case.format), case.to_image());
    match axis {
        _ if !case.applies(axis) => None,
        PlanAxis::Order => Some(order.1),
        PlanAxis::Type => Some(ty.1),
        PlanAxis::To if case.to == Some(Destination::Buffer) => Some(Value::To(ToValue::Buffer)),
        PlanAxis::To => Some(Value::To(ToValue::Image(Default::default()))),
        PlanAxis::ToImage => to.map(|(image, _)| Value::Image(image)),
        PlanAxis::ToOrder => to.map(|(_, format)| format_axes(format)[0].1.clone()),
        PlanAxis::ToType => to.map(|(_, format)| format_axes(format)[1].1.clone()),
        PlanAxis::Pitch if matches!(case.pitch, Pitch::Extra { .. }) => {
            Some(Value::Pitch(Pitch::Padded))
        }
        _ => case.get(axis),
    }
}

/// The `rules` whose conditions hold of these values. Only the axes that a rule asks about are spelled.
fn matching<'a>(
    rules: impl IntoIterator<Item = &'a LeftOut>,
    value: impl Fn(PlanAxis) -> Option<Value>,
) -> Vec<&'a LeftOut> {
    let choices = [const { OnceCell::<Option<Choice>>::new() }; PlanAxis::ALL.len()];
    let holds = |condition: &Condition| {
        let mut chosen = Chosen::absent();
        for axis in condition.axes().chain(
            [PlanAxis::Image, PlanAxis::ToImage]
                .into_iter()
                .filter(|_| matches!(condition.axis, PlanAxis::Size | PlanAxis::ToSize)),
        ) {
            let choice = choices[axis as usize].get_or_init(|| value(axis).map(Choice::from));
            choice.iter().for_each(|choice| chosen.0[axis as usize] = choice);
        }
        condition.holds(&chosen)
    };
    rules.into_iter().filter(|rule| rule.conditions.iter().all(holds)).collect()
}

/// Whether a fault of single operations can show in this step, which has ordinary data unless it
/// pins its own. `is_within` says that it copies within one image.
fn strikes(cause: &str, step: &Case, is_within: bool) -> bool {
    use Cause::*;
    let mut colors = step.pinned.colors.iter().flatten().map(|number| number.0);
    let is_snorm = matches!(step.format.like.ty, ChannelType::SnormInt8 | ChannelType::SnormInt16);
    match cause.parse() {
        _ if step.op == Op::Convert => cause.parse::<Note>().is_err(),
        Ok(HugeNotSaturated | InfinityLost) => colors.any(|it| !(-3e4..3e4).contains(&it)),
        Ok(SnormSaturatesEarly) => is_snorm && colors.any(|it| it < -1.0),
        Ok(RoundingMode | NoSaturation) => colors.next().is_some(),
        Ok(LayerRounding | LayerTruncated) => step.jitter || !step.pinned.at.is_empty(),
        Ok(HostPitches | HostSlicePitch | MapLayers) => step.pitch != Pitch::Tight,
        Ok(CopyWithinImage) => is_within,
        Ok(NoError) => !step.expect_error.is_empty(),
        // The map is made, and only its answers are not checked.
        Ok(MapLayout | Timestamps) => false,
        _ if cause == "mem_copy_overlap" => is_within,
        _ => cause.parse::<Note>().is_err(),
    }
}

impl<'a> Lowering<'a> {
    /// Refuses a single operation that the device lacks, or that is known to go wrong.
    pub fn admit_single(&mut self, single: &Case, is_within: bool) -> Lowered {
        support::lack(single, self.setting).map_or(Ok(()), |lack| Err(Refusal::Lacking(lack)))?;
        let is_known = |rule: &&LeftOut| {
            rule.causes.is_empty() || rule.causes.iter().any(|it| strikes(it, single, is_within))
        };
        let rules = matching(&*self.case.left_out, |axis| value_of(single, axis));
        self.leave_out(rules.into_iter().find(is_known))
    }

    pub fn admit_object(&mut self, described: &Described) -> Lowered {
        let object = &described.object;
        let (texel, device) = (object.codec.bytes(1), &self.setting.device);
        if let Some(reason) =
            bounds::unaddressable(object.shape, object.layout.extra, texel, device)
        {
            return Err(Refusal::Lacking(reason));
        }
        if self.attempted.iter().any(|name| Some(name) == object.name.as_ref()) {
            return Ok(());
        }
        if object.owner().tight_bytes() as u64 > self.setting.device.limits.allocation {
            return Err(Refusal::Lacking(
                "an object does not fit CL_DEVICE_MAX_MEM_ALLOC_SIZE".into(),
            ));
        }
        // The model, a CPU driver and host memory each hold it.
        let own = if object.parent.is_none() || described.has_own_buffer {
            object.owner().tight_bytes()
        } else {
            0
        };
        self.state.bytes = self.state.bytes.saturating_add(own.saturating_mul(8));
        // To a rule, every object comes from a `create`, which uses the kind of alias that it is.
        let depth = match object.parent.as_ref().filter(|_| !described.has_own_buffer) {
            None => 0,
            Some(_) if object.format.is_none() => 2,
            Some((parent, _)) if parent.format.is_none() && parent.parent.is_some() => 3,
            Some(_) => 1,
        };
        let features = Feature::OF_ALIASES.into_iter().take(depth).collect();
        let history = (StepKinds::of(StepKind::Create), features);
        let rules = self.rules_about(
            &SequenceStep::new(StepKind::Create),
            history,
            std::slice::from_ref(described),
        );
        self.leave_out(rules.first().copied())?;
        let Some(mut single) = self.operation_on(Op::Create, described) else { return Ok(()) };
        single.mem_flags.0 |= object.flags.0;
        self.admit_single(&single, false)
    }

    /// Refuses features for a generated sequence, if a rule is about all sequences that use them.
    pub fn admit_features(&mut self, features: Features) -> Lowered {
        let case = self.case;
        let is_about_features = |rule: &&LeftOut| {
            Condition::any_on_steps_or_features(&rule.conditions)
                && !Condition::any_on_steps(&rule.conditions)
        };
        let rules = matching(case.left_out.iter().filter(is_about_features), |axis| match axis {
            PlanAxis::Step => Some(Value::Steps(StepKinds::default(), features)),
            _ => value_of(case, axis),
        });
        self.leave_out(rules.first().copied())
    }

    /// Whether a rule expects this map to give wrong pitches or a wrong address.
    pub fn has_known_layout(&self, map: &Case) -> bool {
        let rules = matching(&*self.case.left_out, |axis| value_of(map, axis));
        rules.iter().any(|rule| rule.causes.iter().any(|it| it == Cause::MapLayout.name()))
    }

    /// Refuses a step if, with it, the sequence would have the steps that a rule is about. A rule about
    /// stale texels after blocking uploads does not refuse them: they are made, and order nothing.
    /// Returns whether this is one.
    pub fn admit_kind(&mut self, step: &SequenceStep, objects: &[Described]) -> Lowered<bool> {
        self.state.history.0.add_if(true, step.kind);
        let (kinds, features) = self.state.history;
        let features = features.iter().filter(|&it| it != Feature::OverlappingMaps).collect();
        let mut rules = self.rules_about(step, (kinds, features), objects);
        // A query of an event asks nothing about an object.
        rules.retain(|rule| !objects.is_empty() || rule.causes != [Cause::ObjectQuery.name()]);
        let is_about_return = |rule: &&LeftOut| {
            step.kind == StepKind::Upload
                && step.is_blocking()
                && rule.causes == [Cause::StaleTexel.name()]
                && rule.conditions.iter().any(|it| it.axis == PlanAxis::Blocking)
        };
        let (of_return, others): (Vec<_>, Vec<_>) = rules.into_iter().partition(is_about_return);
        self.leave_out(others.first().copied())?;
        self.early_return =
            of_return.first().map(|it| it.reason.clone()).or(self.early_return.take());
        self.left_out.extend(of_return.iter().map(|it| it.reason.clone()));
        Ok(!of_return.is_empty())
    }

    /// Refuses a map of a place that is mapped already, if a rule is about such maps.
    pub fn admit_overlap(
        &mut self,
        step: &SequenceStep,
        place: &Place,
        objects: &[Described],
    ) -> Lowered {
        let overlaps = |it: &HeldMap| it.mode == MapMode::Read && it.place.shares_bytes(place);
        if step.kind != StepKind::MapRead || !self.state.held.iter().any(overlaps) {
            return Ok(());
        }
        let (kinds, features) = self.state.history;
        let rules = self.rules_about(
            step,
            (kinds, features.union(Features::of(Feature::OverlappingMaps))),
            objects,
        );
        self.leave_out(rules.first().copied())
    }

    /// The rules that name the step's kind, and match a sequence with these kinds and features. Their
    /// other axes are those of the step, and of one of its objects.
    fn rules_about(
        &self,
        step: &SequenceStep,
        (kinds, features): (StepKinds, Features),
        objects: &[Described],
    ) -> Vec<&'a LeftOut> {
        let names_kind = |rule: &&LeftOut| {
            let mut choices = rule.conditions.iter().flat_map(|it| &it.choices);
            choices.any(|it| matches!(it.value, Value::Steps(kinds, _) if kinds.has(step.kind)))
        };
        let rules = Vec::from_iter(self.case.left_out.iter().filter(names_kind));
        let objects = objects.iter().map(Some).chain([None]).take_while(|_| !rules.is_empty());
        let of_object = |object: Option<&Described>| {
            let image = object.and_then(|it| self.operation_on(Op::Sequence, it));
            let single = object.and_then(|it| self.single(step, it, None));
            matching(rules.iter().copied(), |axis| match axis {
                PlanAxis::Op => Some(Value::Op(Op::Sequence)),
                PlanAxis::Step => Some(Value::Steps(kinds, features)),
                PlanAxis::MemFlags => object.map(|it| Value::MemFlags(it.flags)),
                PlanAxis::Blocking => Some(Value::Bool(step.is_blocking())),
                PlanAxis::Using | PlanAxis::Length => None,
                PlanAxis::Pitch if step.axes.contains_key(&axis) => {
                    value_of(single.as_ref()?, axis)
                }
                _ => value_of(image.as_ref()?, axis).or_else(|| value_of(single.as_ref()?, axis)),
            })
        };
        objects.flat_map(of_object).collect()
    }

    fn leave_out(&mut self, rule: Option<&LeftOut>) -> Lowered {
        let Some(LeftOut { reason, .. }) = rule else { return Ok(()) };
        self.left_out.insert(reason.clone());
        Err(Refusal::LeftOut(reason.clone()))
    }
}
