//! Reads `steps`.

use std::sync::Arc;

use super::keys::StepKey;
use super::model::{MAIN_QUEUE, Name, SequenceStep};
use super::variants::{Values, Variant, read_name};
use super::vocabulary::{KernelObject, StepKind};
use crate::plan::file_context::FileContext;
use crate::plan::forms::within_bound;
use crate::plan::node::Node;
use crate::plan::problem::{Parsed, Site, gather};
use crate::plan::value::Pinned;
use crate::plan::vars::Vars;
use crate::plan::{bounds, pinned, spelling};

type Variants = Vec<Variant<SequenceStep>>;

/// The steps of a test, each with its sweep.
#[derive(Debug, Default)]
pub struct WrittenSteps {
    pub steps: Vec<(Site, Variants)>,
    /// Where each object and each queue is named.
    pub objects: Vec<(Name, Site)>,
    pub queues: Vec<Name>,
    /// With the recorded ones.
    pub count: usize,
}

/// `None` for `steps = "random"`.
pub fn read_steps(node: &Node, context: &FileContext) -> Parsed<Option<WrittenSteps>> {
    if let Some(word) = node.scalar() {
        return match spelling::normalize(word) == "random" {
            true => Ok(None),
            false => Err(node.expected("a list of steps, or \"random\"")),
        };
    }
    let written = WrittenSteps { queues: vec![MAIN_QUEUE.into()], ..WrittenSteps::default() };
    let mut reader = Reader { context, written, names: Vec::new(), weight: 0 };
    let steps = reader.list(node, None)?;
    Ok(Some(WrittenSteps { steps, ..reader.written }))
}

struct Reader<'a> {
    context: &'a FileContext,
    written: WrittenSteps,
    /// Of the steps so far.
    names: Vec<Name>,
    /// The variants so far, which are bounded since each is a copy.
    weight: usize,
}

impl Reader<'_> {
    /// `record` is how IDs show the step that holds these.
    fn list(&mut self, node: &Node, record: Option<&str>) -> Parsed<Vec<(Site, Variants)>> {
        if let Some(step) = node.items().get(bounds::STEPS - self.written.count) {
            return Err(step
                .site
                .problem(format!("a sequence has at most {} steps", bounds::STEPS)));
        }
        self.written.count += node.items().len();
        let mut numbers = 1..;
        node.each_nonempty(|item| {
            within_bound(node, self.weight)?;
            let number = numbers.next().unwrap_or_default();
            let label = record.map_or(format!("step{number}"), |it| format!("{it}_{number}"));
            Ok((item.site.clone(), self.step(item, label, record.is_some())?))
        })
    }

    fn step(&mut self, node: &Node, label: String, is_recorded: bool) -> Parsed<Variants> {
        let fields = node.only(&Vec::from_iter(StepKey::ALL.iter().map(|key| key.name())))?;
        let name = fields.get("name").map(|node| self.new_name(node)).transpose()?;
        let label = name.as_deref().map_or(label, String::from);
        let item = SequenceStep { name, ..SequenceStep::new(StepKind::Marker) };
        let mut variants = vec![Variant { item, id: String::new() }];

        let kind = |node: &Node| {
            let kind =
                node.word("step", StepKind::ALL.iter().map(|&it| (it.name(), it)).collect())?;
            match is_recorded && !kind.can_be_recorded() {
                true => Err(node
                    .site
                    .problem(format!("a command buffer cannot hold `{kind}`"))
                    .help("it holds fill, copy, read, write, convert, modify and barrier")),
                false => Ok(kind),
            }
        };
        let kinds = Values::read(fields.need("do")?, kind, StepKind::to_string)?;
        kinds.multiply(&mut variants, (node, &label), |_| true, |step, &kind| step.kind = kind)?;
        let kinds = Vec::from_iter(kinds.values.iter().map(|it| it.1));

        // `query` and `release` take either key.
        let either = kinds.iter().find(|&&kind| kind.has_object() && StepKey::Of.applies_to(kind));
        if let (Some(_), Some(of), Some(kind)) = (fields.get("on"), fields.get("of"), either) {
            return Err(of
                .site
                .problem(format!("a {kind} is of a step or on an object, not both")));
        }
        gather(StepKey::ALL.iter().map(|&key| {
            let is_needed = |kind: &&StepKind| match key {
                StepKey::Of | StepKey::Steps => key.applies_to(**kind) && !kind.has_object(),
                _ => key == StepKey::After && **kind == StepKind::Wait,
            };
            match (fields.get(key.name()), kinds.iter().find(is_needed)) {
                (None, None) => Ok(()),
                (None, Some(kind)) => Err(node.site.problem(format!("`{kind}` needs `{key}`"))),
                (Some(value), _) if !kinds.iter().any(|&kind| key.applies_to(kind)) => {
                    let others = StepKind::ALL.iter().filter(|&&kind| key.applies_to(kind));
                    let problem =
                        value.site.problem(format!("`{key}` does not apply to {}", kinds[0]));
                    Err(problem.help(format!(
                        "it is for {}",
                        Vec::from_iter(others.map(|it| it.name())).join(", ")
                    )))
                }
                (Some(value), _)
                    if is_recorded && matches!(key, StepKey::Queue | StepKey::ExpectError) =>
                {
                    Err(value.site.problem(format!("a recorded step cannot have `{key}`")))
                }
                (Some(value), _) => self.key(key, value, &label, &mut variants),
            }
        }))?;
        self.weight += variants.iter().map(|it| 1 + it.item.steps.len()).sum::<usize>();
        Ok(variants)
    }

    fn new_name(&mut self, node: &Node) -> Parsed<Name> {
        let name = read_name(node)?;
        if self.names.contains(&name) {
            return Err(node.site.problem(format!("an earlier step is named `{name}` too")));
        }
        self.names.push(name.clone());
        Ok(name)
    }

    fn earlier_step(&self, node: &Node) -> Parsed<Name> {
        let (name, names) = (read_name(node)?, Vec::from_iter(self.names.iter().map(|it| &**it)));
        match self.names.contains(&name) {
            true => Ok(name),
            false => {
                Err(spelling::unknown(&node.site, "name of an earlier step", node.typed(), &names))
            }
        }
    }

    fn key(
        &mut self,
        key: StepKey,
        node: &Node,
        step: &str,
        variants: &mut Variants,
    ) -> Parsed<()> {
        let at = (node, &*format!("{step}_{key}"));
        let applies = |step: &SequenceStep| key.applies_to(step.kind);
        match key {
            StepKey::Do | StepKey::Name => Ok(()),
            StepKey::On | StepKey::To | StepKey::Queue => {
                let names = Values::read(node, read_name, Name::to_string)?;
                for (_, name) in &names.values {
                    self.note_name(key, name, node, variants)?;
                }
                names.multiply(variants, at, applies, |step, name| {
                    *match key {
                        StepKey::On => &mut step.on,
                        StepKey::To => &mut step.to,
                        _ => &mut step.queue,
                    } = Some(name.clone());
                })
            }
            StepKey::Of => Values::read(node, |it| self.earlier_step(it), Name::to_string)?
                .multiply(variants, at, applies, |step, name| step.of = Some(name.clone())),
            StepKey::Like => Values::read(node, |it| self.earlier_step(it), Name::to_string)?
                .multiply(variants, at, applies, |step, name| step.like = Some(name.clone())),
            StepKey::ToLevel => {
                Values::read(node, |it| it.whole(0..=bounds::LEVELS - 1), usize::to_string)?
                    .multiply(variants, at, applies, |step, &level| {
                        step.to_level = Some(level as u32)
                    })
            }
            StepKey::Hold
            | StepKey::Invalidate
            | StepKey::Discard
            | StepKey::Thread
            | StepKey::Memory
            | StepKey::By => {
                let words = key.two_words().unwrap_or(["false", "true"]);
                let read = |node: &Node| {
                    node.word(&format!("`{key}` value"), vec![(words[0], false), (words[1], true)])
                };
                let values = Values::read(node, read, |&it| words[usize::from(it)].into())?;
                values.multiply(variants, at, applies, |step, &value| {
                    *match key {
                        StepKey::Hold => &mut step.hold,
                        StepKey::Invalidate => &mut step.invalidate,
                        StepKey::Discard => &mut step.discard,
                        StepKey::Thread => &mut step.is_on_new_thread,
                        StepKey::Memory => &mut step.uses_mapped_memory,
                        _ => &mut step.waits_by_callback,
                    } = value;
                })
            }
            StepKey::Kernel => {
                let words = || KernelObject::ALL.iter().map(|&it| (it.name(), it)).collect();
                Values::read(
                    node,
                    |it| it.word("`kernel` value", words()),
                    KernelObject::to_string,
                )?
                .multiply(variants, at, applies, |step, &kernel| step.kernel = kernel)
            }
            StepKey::Vars => {
                let vars = Vars::read(node)?;
                let values = (0..vars.count()).map(|combination| {
                    let mut word = String::new();
                    vars.write_id(combination, &mut word);
                    (
                        word.replace(".vars_", "-")
                            .replace('=', "_")
                            .trim_start_matches('-')
                            .into(),
                        vars.values(combination),
                    )
                });
                Values::new(false, values.collect()).multiply(
                    variants,
                    at,
                    applies,
                    |step, vars| step.vars = Some(Arc::clone(vars)),
                )
            }
            StepKey::Steps => self.recorded(node, step, variants),
            _ => match key.axis() {
                Some(axis) => Values::of_axis(axis, node, &self.context.aliases)?.multiply(
                    variants,
                    at,
                    applies,
                    |step, value| _ = step.axes.insert(axis, value.clone()),
                ),
                None => self.unswept_key(key, node, variants),
            },
        }
    }

    /// Notes an object or a queue that a step names.
    fn note_name(
        &mut self,
        key: StepKey,
        name: &Name,
        node: &Node,
        variants: &Variants,
    ) -> Parsed<()> {
        let WrittenSteps { queues, objects, .. } = &mut self.written;
        if key == StepKey::Queue {
            queues.extend((!queues.contains(name)).then(|| name.clone()));
            if queues.len() > bounds::QUEUES {
                return Err(node
                    .site
                    .problem(format!("a sequence has at most {} queues", bounds::QUEUES)));
            }
            return Ok(());
        }
        let any = |is_it: fn(StepKind) -> bool| variants.iter().any(|it| is_it(it.item.kind));
        if key == StepKey::On || any(StepKind::has_destination) {
            objects.push((name.clone(), node.site.clone()));
        }
        if key == StepKey::To
            && any(|kind| kind == StepKind::Migrate)
            && !["host", "device"].contains(&&**name)
        {
            return Err(spelling::unknown(
                &node.site,
                "place to migrate to",
                name,
                &["host", "device"],
            ));
        }
        Ok(())
    }

    /// Reads a key whose list is one value.
    fn unswept_key(&self, key: StepKey, node: &Node, variants: &mut Variants) -> Parsed<()> {
        let mut steps = Vec::from_iter(
            variants.iter_mut().map(|it| &mut it.item).filter(|it| key.applies_to(it.kind)),
        );
        match key {
            StepKey::After => {
                let mut after = node.each_nonempty(|it| self.earlier_step(it))?;
                let mut seen = std::collections::HashSet::new();
                after.retain(|name| seen.insert(name.clone()));
                steps.iter_mut().for_each(|step| step.after.clone_from(&after));
            }
            StepKey::ExpectError => {
                let errors = pinned::errors(node)?;
                steps.iter_mut().for_each(|step| step.expect_error.clone_from(&errors));
            }
            StepKey::Template => {
                let template = self.context.location.template(node)?;
                steps.iter_mut().for_each(|step| step.template = Some(template.clone()));
            }
            // The steps of one kind share their pinned values, which may be many.
            _ => {
                for steps in steps.chunk_by_mut(|one, other| one.kind == other.kind) {
                    let mut values: Pinned =
                        steps[0].pinned.as_deref().cloned().unwrap_or_default();
                    match key {
                        StepKey::Texels => values.texels = pinned::texels(node)?,
                        StepKey::At => values.at = pinned::at(node)?,
                        StepKey::Colors => values.colors = pinned::colors(node)?,
                        _ => values.expect = pinned::expect(node)?,
                    }
                    let values = Arc::new(values);
                    steps.iter_mut().for_each(|step| step.pinned = Some(Arc::clone(&values)));
                }
            }
        }
        Ok(())
    }

    fn recorded(&mut self, node: &Node, record: &str, variants: &mut Variants) -> Parsed<()> {
        let (mut records, others): (Variants, Variants) =
            std::mem::take(variants).into_iter().partition(|it| it.item.kind == StepKind::Record);
        for (count, (_, inner)) in (1..).zip(self.list(node, Some(record))?) {
            if inner.len() > 1 {
                within_bound(node, records.len() * inner.len() * count)?;
            }
            let with_step = |mut record: Variant<SequenceStep>, step: &Variant<SequenceStep>| {
                record.item.steps.push(step.item.clone());
                record.id += &step.id;
                record
            };
            let each = |record| std::iter::repeat_n(record, inner.len()).zip(&inner);
            records = records
                .into_iter()
                .flat_map(each)
                .map(|(record, step)| with_step(record, step))
                .collect();
        }
        *variants = [records, others].concat();
        Ok(())
    }
}
