//! A whole sequence: how its objects get their first contents, and how they are read at its end.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::lowering::{Described, Lowering};
use super::refusal::{Lowered, Refusal, Undefined, require};
use crate::device::ErrorCode;
use crate::plan::sequence::{ObjectSpec, Sequence, SequenceStep, StepKind};
use crate::plan::value::{Level, MemFlag, Mips, Pitch, SamplerSource};
use crate::plan::{PlanAxis, Value};
use crate::program::{Action, Object, Origin, Outline, Route, Step};

impl Lowering<'_> {
    pub fn whole(mut self, sequence: &Sequence) -> Lowered<Outline> {
        self.written(sequence)?;
        self.require_ending()?;
        self.end().map_err(|refusal| self.with_subject(refusal, sequence))?;
        if self.state.bytes as u64 > self.setting.max_memory / 2 {
            return Err(Refusal::Lacking("the sequence does not fit --max-memory".into()));
        }
        Ok(Outline {
            number: self.number,
            coverage: self.coverage(),
            written: self.pinned,
            steps: self.steps,
        })
    }

    /// Adds the objects and the written steps.
    pub fn written(&mut self, sequence: &Sequence) -> Lowered {
        self.pinned.out_of_order.clone_from(&sequence.out_of_order);
        self.state.history.1 = sequence.features();
        let creates = || sequence.steps.iter().filter(|step| step.kind == StepKind::Create);
        let attempted = creates().filter(|step| !step.expect_error.is_empty());
        self.attempted = attempted.filter_map(|step| Some(step.source()?.into())).collect();
        sequence.objects.iter().try_for_each(|spec| self.describe(spec, sequence))?;
        for name in sequence.all_steps().flat_map(SequenceStep::objects) {
            if !self.is_described(name) {
                self.describe(
                    &ObjectSpec { name: name.into(), ..ObjectSpec::default() },
                    sequence,
                )?;
            }
        }
        // An application releases an event once nothing more will wait for it.
        let mut last_uses = BTreeMap::new();
        for (position, step) in sequence.steps.iter().enumerate() {
            last_uses.extend(
                step.name.iter().chain(&step.after).chain(&step.of).map(|name| (name, position)),
            );
        }
        let steps =
            self.start(&creates().filter_map(SequenceStep::source).collect()).and_then(|()| {
                sequence.steps.iter().enumerate().try_for_each(|(position, step)| {
                    self.add(step)?;
                    let is_needed =
                        |it: &Rc<Step>| self.state.held.iter().any(|held| held.step.id == it.id);
                    let names =
                        BTreeSet::from_iter(step.name.iter().chain(&step.after).chain(&step.of));
                    let ended = self
                        .named
                        .iter()
                        .filter(|it| names.contains(&it.name) && last_uses[&it.name] == position);
                    let events = Vec::from_iter(
                        ended
                            .filter(|it| it.step.has_event && !is_needed(&it.step))
                            .map(|it| it.step.id),
                    );
                    events
                        .into_iter()
                        .try_for_each(|event| self.emit(Action::ReleaseEvent(event)).map(drop))
                })
            });
        steps.map_err(|refusal| self.with_subject(refusal, sequence))
    }

    /// Refuses a sequence that cannot end, or has nothing to judge.
    pub fn require_ending(&mut self) -> Lowered {
        let checked =
            self.state.validator.check_gates().map_err(|illegal| self.undefined(&illegal));
        self.origin = Origin::End;
        let checked = checked.and(require(
            !self.objects.is_empty(),
            "a sequence needs an object, or nothing is judged",
        ));
        checked.map_err(|refusal| self.with_subject(refusal, &self.pinned))
    }

    /// Creates the objects but the `late` ones, which have steps for that.
    pub fn start(&mut self, late: &BTreeSet<&str>) -> Lowered {
        for described in self.objects.clone() {
            let name = described.object.name.as_deref().unwrap_or_default();
            if !late.contains(name) {
                self.create(&described, Vec::new()).map_err(|refusal| match refusal {
                    Refusal::Undefined(it) => {
                        Undefined { subject: format!("the object `{name}`"), ..it }.into()
                    }
                    other => other,
                })?;
            }
        }
        Ok(())
    }

    /// Creates an object with its first contents. With `errors`, the driver must refuse to.
    pub fn create(&mut self, described: &Described, errors: Vec<ErrorCode>) -> Lowered<Rc<Step>> {
        let object = &described.object;
        let is_created =
            |step: &Rc<Step>| matches!(&step.action, Action::Create(it, _) if it.id == object.id);
        require(!self.steps.iter().any(is_created), "an object is created once")?;
        let own = object.parent().filter(|_| described.has_own_buffer).into_iter().chain([object]);
        let mut last = None;
        for object in own {
            if !errors.is_empty() {
                let attempt =
                    Step { is_attempt: true, ..self.step(Action::Create(Rc::clone(object), None)) };
                last = Some(self.push(attempt)?);
                continue;
            }
            let is_filled = object.parent.is_none() && !described.is_undefined;
            let texels = (is_filled && object.flags.take_pointer())
                .then(|| (object.whole(0), self.texels()));
            last = Some(self.emit(Action::Create(Rc::clone(object), texels))?);
            if is_filled && !object.flags.take_pointer() {
                self.first_upload(described, object)?;
            }
        }
        if !errors.is_empty() {
            self.emit(Action::CheckRefused(errors))?;
            self.state.validator.forget(object.id);
            object
                .parent()
                .filter(|_| described.has_own_buffer)
                .inspect(|it| self.state.validator.forget(it.id));
        }
        Ok(last.expect("there is an object"))
    }

    fn first_upload(&mut self, described: &Described, object: &Object) -> Lowered {
        let route = match object.format {
            _ if !object.host_may_write() => Route::Staging,
            Some(_) => Route::Image,
            None => Route::Buffer,
        };
        if route == Route::Staging && object.format.is_some() {
            self.admit_staging(described)?;
        }
        for level in 0..object.levels() {
            let upload = Action::Upload(
                self.transfer(&object.whole(level), route, Pitch::Tight),
                Some(self.texels()),
            );
            self.emit_own(upload)?;
        }
        self.emit_own(Action::Finish).map(drop)
    }

    fn admit_staging(&mut self, image: &Described) -> Lowered {
        let buffer = Described { format: None, ..image.clone() };
        let single = self.single(&SequenceStep::new(StepKind::Copy), image, Some(&buffer));
        single.map_or(Ok(()), |single| self.admit_single(&single, false))
    }

    pub fn release(&mut self, described: &Described) -> Lowered<Rc<Step>> {
        let release = self.emit(Action::Release(Rc::clone(&described.object)))?;
        let buffer = described.object.parent().filter(|_| described.has_own_buffer);
        buffer.map_or(Ok(release), |buffer| self.emit(Action::Release(Rc::clone(buffer))))
    }

    /// Finishes every queue, checks what is left, and reads each live object by two routes.
    fn end(&mut self) -> Lowered {
        self.origin = Origin::End;
        self.finish_all()?;
        while let Some(held) = self.state.held.last() {
            let (object, unmap) = (held.place.id, self.end_map(self.state.held.len() - 1)?);
            self.push_unmap(object, unmap)?;
            self.finish_all()?;
        }
        self.check_all(false)?;
        let alive = Vec::from_iter(
            self.objects.iter().filter(|it| self.state.validator.is_alive(it.object.id)).cloned(),
        );
        let mut read = BTreeSet::new();
        // An alias comes before the object that it is over.
        for described in alive.iter().rev() {
            let buffer = described.object.parent().filter(|_| described.has_own_buffer);
            let buffer = buffer.map(|it| Described {
                object: Rc::clone(it),
                format: None,
                ..described.clone()
            });
            for it in [described].into_iter().chain(&buffer) {
                read.extend(self.read_back(it)?.then(|| it.object.allocation()));
            }
        }
        let unread = alive.iter().find(|it| !read.contains(&it.object.allocation()));
        if let Some(name) = unread.and_then(|it| it.object.name.as_ref())
            && self.case.sequence.is_some()
        {
            return Err(Refusal::LeftOut(format!("every way to read `{name}` at the end")));
        }
        self.emit(Action::EndSequence)?;
        for (sampler, _) in self.state.samplers.clone() {
            self.emit(Action::ReleaseSampler(sampler))?;
        }
        alive.iter().rev().try_for_each(|described| self.release(described).map(drop))?;
        self.check_all(true)
    }

    fn finish_all(&mut self) -> Lowered {
        self.state.queues.clone().into_iter().try_for_each(|(_, queue)| {
            let finish = Step { queue, ..self.step(Action::Finish) };
            self.push(finish).map(drop)
        })
    }

    /// An alias keeps released host memory in use, so its canaries wait until all is released.
    fn check_all(&mut self, is_all_released: bool) -> Lowered {
        let is_due =
            |step: &mut Rc<Step>| is_all_released || !matches!(step.action, Action::Release(_));
        let due = Vec::from_iter(self.state.unchecked.extract_if(.., is_due));
        due.into_iter().try_for_each(|step| self.emit_own(Action::Check(step, None)).map(drop))
    }

    /// Reads an object by the first two routes that it and the device allow: a kernel, a download, a copy.
    /// Returns whether there is one.
    fn read_back(&mut self, described: &Described) -> Lowered<bool> {
        let (object, steps) = (&described.object, self.steps.len());
        for level in 0..object.levels() {
            let mut routes = 0;
            for kind in [StepKind::Read, StepKind::Download, StepKind::Copy] {
                let mut step = SequenceStep::new(kind);
                step.axes.insert(PlanAxis::Level, Value::Level(Level::Number(level)));
                let mut single =
                    self.single(&step, described, None).filter(|_| kind != StepKind::Copy);
                if single.as_ref().is_some_and(|it| kind == StepKind::Read && it.mips == Mips::None)
                {
                    step.axes.insert(PlanAxis::Sampler, Value::Sampler(SamplerSource::None));
                    single = self.single(&step, described, None);
                }
                let objects = std::slice::from_ref(described);
                let is_allowed = match kind {
                    _ if routes == 2 => false,
                    StepKind::Read => !object.inherits(&[MemFlag::WriteOnly]),
                    StepKind::Download => object.host_may_read(),
                    _ => described.format.is_none() || self.admit_staging(described).is_ok(),
                };
                let history = self.state.history;
                let is_allowed = is_allowed && self.admit(&step, objects, single.as_ref()).is_ok();
                self.state.history = history;
                if is_allowed {
                    let action = match kind {
                        StepKind::Copy => Action::Download(self.transfer(
                            &object.whole(level),
                            Route::Staging,
                            Pitch::Tight,
                        )),
                        _ => self.action(&mut step, objects, single.as_ref())?,
                    };
                    self.emit_own(action)?;
                    self.check_all(false)?;
                    routes += 1;
                }
            }
        }
        Ok(self.steps.len() > steps)
    }
}
