//! A test's written sequences: one for each combination of its objects, queues and steps.

use std::sync::Arc;

use super::model::{IMPLICIT_IMAGES, Name, ObjectSpec, Sequence};
use super::objects::Named;
use super::steps::WrittenSteps;
use super::variants::Variant;
use crate::plan::choice::{Choice, Value};
use crate::plan::problem::{Parsed, Site, gather};
use crate::plan::{bounds, spelling};

/// The keys as a test, its defaults and its overlays have set them.
#[derive(Clone, Debug, Default)]
pub struct SequenceKeys {
    pub objects: Arc<Vec<Named<ObjectSpec>>>,
    pub queues: Arc<Vec<Named<bool>>>,
    /// `None` if they are generated.
    pub steps: Option<Arc<WrittenSteps>>,
}

pub struct SequenceSweep {
    /// Each comes after those that it may be `over`.
    objects: Vec<Named<ObjectSpec>>,
    queues: Arc<Vec<Named<bool>>>,
    steps: Arc<WrittenSteps>,
    count: usize,
    /// Each combination's value on the axis `step`.
    pub choices: Vec<Choice>,
}

impl SequenceKeys {
    /// How many values they count toward `bounds::ALL_VALUES`.
    pub fn weight(&self) -> usize {
        let steps = self.steps.iter().flat_map(|it| &it.steps).map(|it| it.1.len());
        steps.chain(self.objects.iter().map(|it| it.variants.len())).sum()
    }

    /// Checks that the keys fit together. `None` if the steps are generated.
    pub fn sweep(&self, site: &Site) -> Parsed<Option<SequenceSweep>> {
        let Some(steps) = self.steps.clone() else { return Ok(None) };
        let names = Vec::from_iter(self.objects.iter().map(|it| &*it.name).chain(IMPLICIT_IMAGES));
        let parents = self.objects.iter().flat_map(|it| parents(it).map(|name| (name, &it.site)));
        let used = steps.objects.iter().map(|(name, site)| (name, site)).chain(parents);
        let unknown = used.filter(|(name, _)| !names.contains(&&***name));
        let unknown = unknown.map(|(name, site)| {
            spelling::unknown(site, "object", name, &names)
                .help("only a, b, c and d need no entry in `objects`")
        });
        let unused = self.queues.iter().filter(|it| !steps.queues.contains(&it.name));
        let unused =
            unused.map(|it| it.site.problem(format!("no step uses the queue `{}`", it.name)));
        gather(unknown.chain(unused).map(Err::<(), _>))?;

        let sweeps = (self.objects.iter().map(|it| it.variants.len()))
            .chain(self.queues.iter().map(|it| it.variants.len()))
            .chain(steps.steps.iter().map(|it| it.1.len()));
        let count = sweeps.fold(1, usize::saturating_mul);
        if count > bounds::VALUES || count * steps.count > bounds::ALL_VALUES {
            let (sequences, steps) = (bounds::VALUES, bounds::ALL_VALUES);
            return Err(site.problem(format!(
                "this sweeps more than {sequences} sequences, or {steps} steps in all"
            )));
        }
        let (objects, queues) = (self.parents_first()?, Arc::clone(&self.queues));
        let mut sweep = SequenceSweep { objects, queues, steps, count, choices: Vec::new() };
        let sequences = (0..count).map(|combination| sweep.sequence(combination));
        sweep.choices =
            sequences.map(|it| Value::Steps(it.kinds(), it.features()).into()).collect();
        Ok(Some(sweep))
    }

    fn parents_first(&self) -> Parsed<Vec<Named<ObjectSpec>>> {
        let (mut sorted, mut left) = (Vec::new(), Vec::from_iter(self.objects.iter()));
        while let Some(first) = left.first() {
            let is_left = |name: &Name| left.iter().any(|it| it.name == *name);
            let Some(next) = left.iter().position(|it| !parents(it).any(is_left)) else {
                return Err(first
                    .site
                    .problem(format!("`over` leads in a circle from `{}`", first.name)));
            };
            sorted.push(left.remove(next).clone());
        }
        Ok(sorted)
    }
}

fn parents(object: &Named<ObjectSpec>) -> impl Iterator<Item = &Name> {
    object.variants.iter().filter_map(|it| it.item.over.as_ref())
}

/// Chooses a variant of each part in turn. The last part changes fastest.
struct Chooser {
    combination: usize,
    stride: usize,
}

impl Chooser {
    fn next<'a, T>(&mut self, variants: &'a [Variant<T>]) -> &'a Variant<T> {
        self.stride /= variants.len();
        &variants[self.combination / self.stride % variants.len()]
    }
}

impl SequenceSweep {
    /// How many steps each sequence has at most.
    pub fn length(&self) -> usize {
        self.steps.count
    }

    /// Where the step at this position is written.
    pub fn site(&self, step: usize) -> Option<&Site> {
        self.steps.steps.get(step).map(|it| &it.0)
    }

    pub fn sequence(&self, combination: usize) -> Sequence {
        let mut chooser = Chooser { combination, stride: self.count };
        let objects =
            self.objects.iter().map(|it| chooser.next(&it.variants).item.clone()).collect();
        let queues = self.queues.iter().filter(|it| chooser.next(&it.variants).item);
        let out_of_order = queues.map(|it| it.name.clone()).collect();
        let steps = self.steps.steps.iter().map(|it| chooser.next(&it.1).item.clone()).collect();
        Sequence { objects, out_of_order, steps }
    }

    /// Appends the swept values.
    pub fn write_id(&self, combination: usize, id: &mut String) {
        let mut chooser = Chooser { combination, stride: self.count };
        self.objects.iter().for_each(|it| *id += &chooser.next(&it.variants).id);
        self.queues.iter().for_each(|it| *id += &chooser.next(&it.variants).id);
        self.steps.steps.iter().for_each(|it| *id += &chooser.next(&it.1).id);
    }
}
