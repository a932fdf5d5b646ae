//! A failed sequence in words: its steps, and the part that each had in the failure.

use std::rc::Rc;

use super::history::Trace;
use crate::case::step_text;
use crate::outcome::TimelineStep;
use crate::plan::sequence::{MAIN_QUEUE, StepKind};
use crate::program::{Action, Launch, Object, Origin, Outline, Query, Route, Step};
use crate::reference::Cause;

/// The sequence that is running.
pub struct RunningSequence {
    pub outline: Rc<Outline>,
    /// The step that is running, or whose result is being checked.
    pub step: Rc<Step>,
    /// Of the wrong texel in that result.
    pub trace: Trace,
}

/// The object that a step reads or else writes.
pub fn object_of(step: &Step) -> Option<Object> {
    match &step.action {
        Action::Create(object, _)
        | Action::Release(object)
        | Action::Query(Query::Object { object, .. }) => Some(Rc::clone(object)),
        Action::Map(place, _) => Some(Rc::clone(&place.object)),
        action => {
            let places = action.places();
            places.reads.into_iter().chain(places.writes).next().map(|place| place.object)
        }
    }
}

/// What cltest's own steps do, before the first written one and after the last.
fn own_text(step: &Step) -> String {
    let by_route = |direct, staged, route| match route {
        Route::Kernel(_) => "kernel read",
        Route::Staging => staged,
        _ => direct,
    };
    let what = match &step.action {
        Action::Create(..) => "creation",
        Action::Upload(transfer, _) => by_route("first upload", "first copy", transfer.route),
        Action::Download(transfer) => by_route("download", "copy", transfer.route),
        Action::Launch(Launch { .. }) => "kernel read",
        action => &<&str>::from(action).to_lowercase(),
    };
    match object_of(step).and_then(|object| object.name.clone()) {
        Some(name) => format!("{what} of {name}"),
        None => what.into(),
    }
}

impl RunningSequence {
    fn name(&self, step: &Step) -> String {
        let origin = step.origin.unwrap_or(Origin::Start);
        match (self.outline.written_step(origin), origin) {
            (Some(written), _) => format!("step {origin} ({})", written.kind),
            (None, Origin::End) => format!("the closing {}", own_text(step)),
            (None, _) => format!("the {}", own_text(step)),
        }
    }

    /// Which step saw the wrong texel at `coordinate`, which should have supplied it, and whose it is.
    pub fn explanation(&self, coordinate: &str) -> String {
        let object = object_of(&self.step).and_then(|it| it.name.clone()).unwrap_or_default();
        let found = match &self.trace.source {
            Some((Cause::MisplacedTexel, step, place)) => {
                format!("the texel of {}{place}", self.name(step))
            }
            Some((Cause::EarlyTexel, step, _)) => format!("the later texel of {}", self.name(step)),
            Some((_, step, _)) => format!("the older texel of {}", self.name(step)),
            None => "a texel that no step supplied".into(),
        };
        let suppliers = Vec::from_iter(self.trace.suppliers.iter().map(|step| self.name(step)));
        let supplied = match suppliers.is_empty() {
            true => String::new(),
            false => format!("; it should come from {}", suppliers.join(", which takes it from ")),
        };
        format!("at {coordinate} of {object}, {} saw {found}{supplied}", self.name(&self.step))
    }

    pub fn timeline(&self) -> Vec<TimelineStep> {
        let source =
            self.trace.source.iter().map(|(_, step, _)| (step, "its texel was found instead"));
        let suppliers =
            self.trace.suppliers.iter().map(|step| (step, "should have supplied the texel"));
        let roles = Vec::from_iter(source.chain(suppliers).chain([(&self.step, "saw the fault")]));
        let own = |origin: Origin| {
            let steps = roles.iter().filter(move |(step, _)| step.origin == Some(origin));
            steps.map(move |&(step, role)| TimelineStep {
                step: origin.to_string(),
                queue: String::new(),
                text: own_text(step),
                role: role.into(),
            })
        };
        let mut timeline = Vec::from_iter(own(Origin::Start));
        for (position, outer) in self.outline.written.steps.iter().enumerate() {
            let recorded = outer.steps.iter().enumerate().map(|(at, step)| (Some(at), step));
            for (recorded, step) in [(None, outer)].into_iter().chain(recorded) {
                let origin = Origin::Written(position, recorded);
                let mut own = Vec::from_iter(
                    roles.iter().filter(|it| it.0.origin == Some(origin)).map(|it| it.1),
                );
                own.dedup();
                use StepKind::*;
                let is_host = matches!(step.kind, Create | Release | Query | Wait | Gate | Open);
                let queue = if is_host { "" } else { outer.queue.as_deref().unwrap_or(MAIN_QUEUE) };
                timeline.push(TimelineStep {
                    step: origin.to_string(),
                    queue: queue.into(),
                    text: step_text(step),
                    role: own.join(", and "),
                });
            }
        }
        timeline.extend(own(Origin::End));
        timeline
    }
}
