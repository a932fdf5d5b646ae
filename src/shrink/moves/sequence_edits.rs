//! Edits that make a sequence simpler. They keep its names whole, and leave its legality to the loader.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::plan::sequence::{
    KernelObject, MAIN_QUEUE, Name, ObjectSpec, Offset, Sequence, SequenceStep, StepKind,
};
use crate::plan::value::{Length, Regions, Size};
use crate::plan::{PlanAxis, Value};
use crate::reference::ImageType;

/// Each edits the step at a position among all steps.
pub const OF_STEPS: &[fn(&mut Sequence, usize)] = &[
    drop_recorded,
    replay_directly,
    |it, at| edit(it, at, |step| step.after.retain(|_| step.kind == StepKind::Wait)),
    |it, at| edit(it, at, |step| _ = step.after.len().checked_sub(2).map(|_| step.after.remove(0))),
    |it, at| edit(it, at, |step| step.after.truncate(step.after.len().max(2) - 1)),
    |it, at| edit(it, at, |step| step.queue = None),
    |it, at| edit(it, at, |step| _ = step.queue.as_mut().map(|queue| *queue = "second".into())),
    |it, _| it.out_of_order.clear(),
    unhold,
    |it, at| edit(it, at, |step| step.like = None),
    |it, at| {
        edit(it, at, |step| (step.kernel, step.is_on_new_thread) = (KernelObject::Shared, false))
    },
    |it, at| {
        edit(it, at, |step| (step.uses_mapped_memory, step.waits_by_callback) = (false, false))
    },
    |it, at| edit(it, at, |step| (step.invalidate, step.discard) = (false, false)),
    |it, at| {
        edit(it, at, |step| {
            step.axes.retain(|axis, _| {
                matches!(axis, PlanAxis::Region | PlanAxis::ToOrigin | PlanAxis::Level)
            })
        })
    },
    |it, at| edit(it, at, |step| step.axes.retain(|axis, _| *axis != PlanAxis::Pitch)),
    |it, at| {
        edit(it, at, |step| {
            step.axes.retain(|axis, _| !matches!(axis, PlanAxis::Region | PlanAxis::ToOrigin))
        })
    },
    |it, at| edit(it, at, |step| (step.pinned, step.template, step.vars) = (None, None, None)),
    |it, at| edit(it, at, smaller_region),
];

pub const OF_OBJECTS: &[fn(&mut ObjectSpec)] = &[
    |it| _ = it.axes.remove(&PlanAxis::MemFlags),
    |it| _ = it.axes.remove(&PlanAxis::Pitch),
    |it| _ = it.axes.remove(&PlanAxis::Mips),
    |it| it.is_undefined = false,
    |it| it.offset = Offset::Zero,
    |it| halve(it, 2, 1),
    |it| halve(it, 1, 1),
    // Fewer bytes than this could match another step's by chance.
    |it| halve(it, 0, 4),
    |it| it.bytes = it.bytes.map(|bytes| bytes.min((bytes / 2).next_multiple_of(16).max(16))),
];

fn halve(object: &mut ObjectSpec, axis: usize, least: usize) {
    if let Some(Value::Size(Size::Exact(lengths))) = object.axes.get_mut(&PlanAxis::Size)
        && let Length::Fixed(length) = &mut lengths[axis]
    {
        *length = (*length).min((*length / 2).max(least));
    }
}

/// A few texels near the first, so that the object can shrink too.
fn smaller_region(step: &mut SequenceStep) {
    if let Some(Value::Region(Regions::Exact(region), _)) =
        step.axes.get_mut(&PlanAxis::Region).filter(|_| !step.kind.has_destination())
    {
        region.origin = region.origin.map(|start| start.min(1));
        region.size = region.size.map(|length| length.min(2));
    }
}

fn all_steps(sequence: &mut Sequence, mut visit: impl FnMut(&mut SequenceStep)) {
    for step in &mut sequence.steps {
        visit(step);
        step.steps.iter_mut().for_each(&mut visit);
    }
}

fn edit(sequence: &mut Sequence, position: usize, edit: impl Fn(&mut SequenceStep)) {
    let mut positions = 0..;
    all_steps(sequence, |step| {
        positions.next().filter(|&own| own == position).into_iter().for_each(|_| edit(step))
    });
}

/// Names the steps that have no name, and spells each size as its lengths.
pub fn with_names(mut sequence: Sequence) -> Sequence {
    let mut numbers = 0..;
    // No plan can give a step such a name.
    all_steps(&mut sequence, |step| {
        _ = step.name.get_or_insert_with(|| format!("#{:?}", numbers.next()).into())
    });
    for value in sequence.objects.iter_mut().filter_map(|it| it.axes.get_mut(&PlanAxis::Size)) {
        if let Value::Lengths(lengths) = value {
            *value = lengths.fit(ImageType::D3).map_or(value.clone(), Value::Size);
        }
    }
    sequence
}

pub fn tidy(sequence: &mut Sequence) {
    if sequence.steps.is_empty() {
        sequence.steps.push(SequenceStep::new(StepKind::Finish));
    }
    all_steps(sequence, |step| {
        _ = step.queue.take_if(|queue| **queue == *MAIN_QUEUE && step.of.is_none())
    });
    let names = Vec::from_iter(sequence.all_steps().filter_map(|step| step.name.clone()));
    all_steps(sequence, |step| _ = step.like.take_if(|name| !names.contains(name)));
    sequence.tidy();
}

/// Drops the chosen steps, and those that make no sense without them. What waited for one now waits
/// for what that waited for.
pub fn drop_steps(sequence: &mut Sequence, is_chosen: impl Fn(usize, &SequenceStep) -> bool) {
    let chosen =
        sequence.steps.iter().enumerate().filter(|&(position, step)| is_chosen(position, step));
    // A gate goes with its `open`.
    let gone = Vec::from_iter(
        chosen
            .flat_map(|(_, it)| {
                it.name.iter().chain(it.of.iter().filter(|_| it.kind == StepKind::Open))
            })
            .cloned(),
    );
    let (mut replaced, mut last_on) =
        (BTreeMap::<Name, Vec<Name>>::new(), BTreeMap::<Option<Name>, Name>::new());
    let is_in_order = |queue: &Option<Name>| {
        !sequence.out_of_order.contains(queue.as_deref().unwrap_or(MAIN_QUEUE))
    };
    sequence.steps.retain_mut(|step| {
        let mut after = Vec::from_iter(
            step.after.iter().flat_map(|it| replaced.get(it).cloned().unwrap_or(vec![it.clone()])),
        );
        let mut seen = BTreeSet::new();
        after.retain(|name| seen.insert(name.clone()));
        step.after = after;
        let is_gone = step
            .name
            .iter()
            .chain(&step.of)
            .any(|name| gone.contains(name) || replaced.contains_key(name));
        let is_gone = is_gone || step.kind == StepKind::Wait && step.after.is_empty();
        let is_command = step.kind <= StepKind::Migrate
            || matches!(step.kind, StepKind::Marker | StepKind::Barrier);
        let Some(name) = step.name.clone() else { return !is_gone };
        if is_gone {
            let before =
                last_on.get(&step.queue).filter(|_| is_command && is_in_order(&step.queue));
            replaced.insert(name, step.after.iter().chain(before).cloned().collect());
        } else if is_command {
            last_on.insert(step.queue.clone(), name);
        }
        !is_gone
    });
}

/// Drops an object with its aliases, and their steps.
pub fn drop_object(sequence: &mut Sequence, name: &Name) {
    let mut gone = vec![name.clone()];
    sequence.objects.retain(|object| {
        gone.extend(object.over.iter().any(|it| gone.contains(it)).then(|| object.name.clone()));
        !gone.contains(&object.name)
    });
    let uses = |step: &SequenceStep| step.objects().any(|used| gone.iter().any(|it| **it == *used));
    sequence.steps.iter_mut().for_each(|record| drop_from_record(record, uses));
    drop_steps(sequence, |_, step| {
        uses(step) || step.kind == StepKind::Record && step.steps.is_empty()
    });
}

fn drop_from_record(record: &mut SequenceStep, is_chosen: impl Fn(&SequenceStep) -> bool) {
    let gone = Vec::from_iter(record.steps.extract_if(.., |step| is_chosen(step)));
    for gone in gone.iter().rev() {
        for step in record
            .steps
            .iter_mut()
            .filter(|step| gone.name.iter().any(|it| step.after.contains(it)))
        {
            step.after.retain(|name| Some(name) != gone.name.as_ref());
            step.after.extend(gone.after.iter().cloned());
        }
    }
}

fn name_at(sequence: &Sequence, position: usize) -> Option<Name> {
    sequence.all_steps().nth(position)?.name.clone()
}

fn drop_recorded(sequence: &mut Sequence, position: usize) {
    let name = name_at(sequence, position);
    let records = sequence.steps.iter_mut().filter(|record| record.steps.len() > 1);
    records.for_each(|record| drop_from_record(record, |step| step.name == name));
}

/// Enqueues the steps of a `replay` in its place.
fn replay_directly(sequence: &mut Sequence, position: usize) {
    let name = name_at(sequence, position);
    let Some(at) =
        sequence.steps.iter().position(|it| it.name == name && it.kind == StepKind::Replay)
    else {
        return;
    };
    let replay = sequence.steps[at].clone();
    let Some(record) = sequence.steps.iter().find(|it| it.name == replay.of).cloned() else {
        return;
    };
    let (queue, last) = (replay.queue.or(record.queue), record.steps.len() - 1);
    let steps = record.steps.into_iter().enumerate().map(|(number, step)| SequenceStep {
        name: replay.name.clone().filter(|_| number == last),
        after: replay.after.clone(),
        queue: queue.clone(),
        ..step
    });
    sequence.steps.splice(at..=at, steps);
}

fn unhold(sequence: &mut Sequence, position: usize) {
    if sequence.all_steps().nth(position).is_some_and(|step| step.hold) {
        let name = name_at(sequence, position);
        edit(sequence, position, |step| step.hold = false);
        drop_steps(sequence, |_, step| step.of == name);
    }
}

/// Puts every step on one in-order queue, where none needs to wait.
pub fn onto_one_queue(sequence: &mut Sequence) {
    use StepKind::*;
    drop_steps(sequence, |_, step| matches!(step.kind, Gate | Wait | Marker | Barrier | Flush));
    sequence.out_of_order.clear();
    all_steps(sequence, |step| {
        (step.queue, step.after, step.is_on_new_thread) = (None, Vec::new(), false)
    });
}

/// Makes the first of these steps wait for a gate, which opens after the last.
pub fn put_behind_gate(sequence: &mut Sequence, steps: Range<usize>) {
    let name = Name::from("#gate");
    let open = SequenceStep { of: Some(name.clone()), ..SequenceStep::new(StepKind::Open) };
    sequence.steps.insert(steps.end, open);
    sequence.steps[steps.start].after.push(name.clone());
    let gate = SequenceStep { name: Some(name), ..SequenceStep::new(StepKind::Gate) };
    sequence.steps.insert(steps.start, gate);
}
