//! A sequence's objects, queues and steps as TOML.

use toml::{Table, Value as Toml};

use super::toml_text::{format_part, list, pinned_keys, to_toml_text, write};
use crate::plan::sequence::{
    KernelObject, Name, ObjectSpec, Offset, Sequence, SequenceStep, StepKey,
};
use crate::plan::value::{Length, Size};
use crate::plan::{Constant, PlanAxis, Value};
use crate::reference::ImageType;

type Entries = Vec<(&'static str, Toml)>;

/// The keys `objects`, `queues` and `steps`. A vendor's own formats are added to `aliases`.
pub fn sequence_lines(sequence: &Sequence, aliases: &mut Table) -> String {
    let mut text = String::new();
    for object in &sequence.objects {
        text +=
            &format!("objects.{} = {{ {} }}\n", object.name, joined(object_keys(object, aliases)));
    }
    for queue in &sequence.out_of_order {
        text += &format!("queues.{queue} = \"out_of_order\"\n");
    }
    format!("{text}steps = {}\n", steps_text(&sequence.steps, ""))
}

fn steps_text(steps: &[SequenceStep], indent: &str) -> String {
    let indent = &format!("{indent}    ");
    let lines = steps.iter().map(|step| match &step.steps[..] {
        [] => format!("{indent}{{ {} }},\n", joined(step_keys(step))),
        recorded => format!(
            "{indent}{{ {}, steps = {} }},\n",
            joined(step_keys(step)),
            steps_text(recorded, indent)
        ),
    });
    format!("[\n{}{}]", String::from_iter(lines), &indent[4..])
}

/// A step in a few words, for a timeline, which shows its queue apart.
pub fn step_text(step: &SequenceStep) -> String {
    let shown = step_keys(step).into_iter().filter(|(key, _)| !["do", "on", "queue"].contains(key));
    let heading = [step.kind.name()].into_iter().chain(step.source());
    let parts = [Vec::from_iter(heading).join(" "), joined(shown.collect()).replace('"', "")];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(", ")
}

fn joined(entries: Entries) -> String {
    Vec::from_iter(entries.iter().map(|(key, value)| format!("{key} = {}", to_toml_text(value))))
        .join(", ")
}

fn name(name: &Option<Name>) -> Option<Toml> {
    name.as_deref().map(Toml::from)
}

fn object_keys(object: &ObjectSpec, aliases: &mut Table) -> Entries {
    let offset = match object.offset {
        Offset::Zero => None,
        Offset::Bytes(bytes) => Some((bytes as i64).into()),
        Offset::Aligned => Some("aligned".into()),
    };
    let own = [
        ("over", name(&object.over)),
        ("offset", offset),
        ("bytes", object.bytes.map(|bytes| (bytes as i64).into())),
        ("initial", object.is_undefined.then(|| "none".into())),
    ];
    let axes = object.axes.iter().map(|(axis, value)| {
        let value = match (value, object.axes.get(&PlanAxis::Image)) {
            (&Value::Order(Constant { like: Some(like), code, .. }), _) => {
                format_part((like.name(), like.code(), code), aliases)
            }
            (&Value::Type(Constant { like: Some(like), code, .. }), _) => {
                format_part((like.name(), like.code(), code), aliases)
            }
            (_, Some(&Value::Image(image))) => write(value.clone(), Some(image)),
            (Value::Size(Size::Exact(lengths)), _) => {
                write(value.clone(), Some(fewest_axes(lengths)))
            }
            _ => write(value.clone(), None),
        };
        (axis.name(), value)
    });
    own.into_iter().filter_map(|(key, value)| Some((key, value?))).chain(axes).collect()
}

/// An image type with no more axes than a size needs.
fn fewest_axes(lengths: &[Length; 3]) -> ImageType {
    let last = lengths.iter().rposition(|&length| length != Length::Fixed(1)).unwrap_or(0);
    [ImageType::D1, ImageType::D2, ImageType::D3][last]
}

fn step_keys(step: &SequenceStep) -> Entries {
    let is_set = |is_set: bool| is_set.then(|| true.into());
    let keys = StepKey::ALL.iter().filter_map(|&key| {
        let value = match key {
            StepKey::Do => Some(step.kind.name().into()),
            StepKey::Name => name(&step.name),
            StepKey::On => name(&step.on),
            StepKey::To => name(&step.to),
            StepKey::Of => name(&step.of),
            StepKey::Like => name(&step.like),
            StepKey::Queue => name(&step.queue),
            StepKey::After if step.after.len() == 1 => Some((*step.after[0]).into()),
            StepKey::After => list(step.after.iter().map(|name| &**name)),
            StepKey::ToLevel => step.to_level.map(Toml::from),
            StepKey::Hold => is_set(step.hold),
            StepKey::Invalidate => is_set(step.invalidate),
            StepKey::Discard => is_set(step.discard),
            StepKey::Kernel => {
                (step.kernel != KernelObject::Shared).then(|| step.kernel.name().into())
            }
            StepKey::Thread if step.is_on_new_thread => Some(key.two_words()?[1].into()),
            StepKey::Memory if step.uses_mapped_memory => Some(key.two_words()?[1].into()),
            StepKey::By if step.waits_by_callback => Some(key.two_words()?[1].into()),
            _ => step.axes.get(&key.axis()?).map(|value| write(value.clone(), None)),
        };
        Some((key.name(), value?))
    });
    let (pinned, vars) =
        (step.pinned.clone().unwrap_or_default(), step.vars.clone().unwrap_or_default());
    keys.chain(pinned_keys(
        &pinned,
        usize::MAX,
        &step.expect_error,
        (step.template.as_ref(), &vars),
    ))
    .collect()
}
