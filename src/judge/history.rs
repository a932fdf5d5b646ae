//! Traces a wrong texel of a sequence: which step should have supplied it, and whose it is instead.
//!
//! The model keeps no past, so after a failure the steps are applied to a new one.

use std::iter::zip;
use std::rc::Rc;

use super::check::tuple;
use crate::program::{Action, Kernel, MemoryModel, Object, Outline, Place, Step};
use crate::reference::Cause;

/// How many bytes from a wrong texel on are compared. One small texel may match any step's by chance.
pub const LONGEST_RUN: usize = 16;
/// How many must match another place's.
const SHORTEST_MISPLACED: usize = 4;

/// A wrong texel, and the bytes that were found from it on.
pub struct Sighting {
    pub place: Place,
    pub found: Vec<u8>,
}

#[derive(Default)]
pub struct Trace {
    /// The step that should have supplied the texel and, if that is a copy, those that supplied it.
    pub suppliers: Vec<Rc<Step>>,
    /// The step whose texel it is and, if that is another place's, where.
    pub source: Option<(Cause, Rc<Step>, String)>,
}

/// A byte that the texel should have passed through.
struct Link {
    object: Object,
    offset: usize,
    /// The position of the step that should have read it there.
    read_at: usize,
}

/// The steps in the order in which they change the model. A replay stands as its recorded steps.
fn applied(outline: &Outline) -> Vec<Rc<Step>> {
    let steps = outline.steps.iter().filter(|step| !step.is_attempt);
    let steps = steps.flat_map(|step| match &step.action {
        Action::Replay(record) => record.action.recorded(),
        Action::Check(..) | Action::Release(_) | Action::Migrate { discards: false, .. } => &[],
        _ => std::slice::from_ref(step),
    });
    steps.cloned().collect()
}

/// Where `step` writes this byte, as an offset among its texels' bytes.
fn written_at(step: &Step, link: &Link) -> Option<usize> {
    let places = step.action.places().writes.into_iter();
    places
        .filter(|it| it.allocation() == link.object.allocation())
        .find_map(|it| it.tight_offset(link.offset))
}

/// Follows a byte back through the copies that should have moved it.
fn links(steps: &[Rc<Step>], first: Link, suppliers: &mut Vec<Rc<Step>>) -> Vec<Link> {
    let mut links = vec![first];
    while let Some(link) = links.last() {
        let earlier = steps[..link.read_at].iter().enumerate().rev();
        let mut writes = earlier.filter_map(|(at, step)| Some((at, step, written_at(step, link)?)));
        let Some((read_at, step, tight)) = writes.next() else { break };
        suppliers.push(Rc::clone(step));
        let places = step.action.places();
        let ([from], [to]) = (&places.reads[..], &places.writes[..]) else { break };
        if !matches!(step.action, Action::Copy(..)) && from.codec != to.codec {
            break;
        }
        links.push(Link {
            object: Rc::clone(&from.object),
            offset: from.offset_of(tight),
            read_at,
        });
    }
    links
}

pub fn trace(outline: &Outline, seen_by: &Step, Sighting { place, found }: &Sighting) -> Trace {
    let (steps, mut trace) = (applied(outline), Trace::default());
    let reads_back =
        matches!(&seen_by.action, Action::Launch(it) if matches!(it.kernel, Kernel::Modify(..)));
    let read_at =
        steps.iter().rposition(|step| step.id == seen_by.id).unwrap_or(0) + usize::from(reads_back);
    let first = Link { object: Rc::clone(&place.object), offset: place.offset_of(0), read_at };
    let links = links(&steps, first, &mut trace.suppliers);

    let matching = |bytes: &[u8]| zip(bytes, found).take_while(|(own, found)| own == found).count();
    // Of two matches the longer counts, and of equals one at the texel's own place.
    let mut best = (place.codec.bytes(1) - 1, true);
    // Part of a texel may be right.
    let is_supplier = |at: usize, link: &Link| {
        at < link.read_at
            && steps[at + 1..link.read_at].iter().all(|it| written_at(it, link).is_none())
    };
    let mut model = MemoryModel::default();
    for (at, step) in steps.iter().enumerate() {
        model.apply(step, step.action.generate());
        for link in links.iter().filter(|link| written_at(step, link).is_some()) {
            let held = model.snapshot(&link.object).map(|it| it.bytes_at(link.offset, found.len()));
            let score = (matching(&held.unwrap_or_default()), true);
            if score > best && !is_supplier(at, link) {
                let cause = if at < link.read_at { Cause::StaleTexel } else { Cause::EarlyTexel };
                (best, trace.source) = (score, Some((cause, Rc::clone(step), String::new())));
            }
        }
        for written in step.action.places().writes {
            let bytes =
                model.snapshot(&written.object).map(|it| it.extract(&written)).unwrap_or_default();
            for start in 0..bytes.len() {
                let score = (matching(&bytes[start..]), false);
                if score > best && score.0 >= SHORTEST_MISPLACED {
                    let position = written.region.position(start / written.codec.bytes(1));
                    let position = tuple(&position[..written.shape.image.axes().len()]);
                    let words = format!(
                        " for {position} of {}",
                        written.name.as_deref().unwrap_or_default()
                    );
                    (best, trace.source) =
                        (score, Some((Cause::MisplacedTexel, Rc::clone(step), words)));
                }
            }
        }
    }
    trace
}
