//! The commands of each kind of step.

use super::encoder::{Encoder, Resources};
use crate::command::{Command, cl};
use crate::ops::Setting;
use crate::program::{Action, Step, StepData};

pub fn encode(
    step: &Step,
    data: &StepData,
    at: &Setting,
    resources: &mut Resources,
) -> Vec<Command> {
    let (commands, unneeded) = Default::default();
    let mut encoder = Encoder { step, data, setting: at, resources, commands, unneeded };
    let queue = encoder.queue();
    // Free the block that the last check kept for the judge. With no busy queue this makes no call.
    if encoder.resources.busy.is_empty() {
        encoder.wait();
    }
    match &step.action {
        Action::Begin(..) | Action::CheckRefused(_) => {}
        Action::BeginSequence(outline) => encoder.map_host_memory(&outline.steps),
        Action::EndSequence => {
            encoder.unmap_host_memory();
            encoder.end_sequence()
        }
        Action::Create(object, first) => encoder.create(object, first.as_ref().map(|it| &it.0)),
        Action::Release(object) => encoder.release_object(object.id),
        Action::CreateSampler(id, sampler, creation) => {
            encoder.create_sampler(*id, sampler, *creation)
        }
        Action::ReleaseSampler(id) => encoder.release_object(*id),
        Action::Upload(transfer, _) => encoder.transfer(transfer, true),
        Action::Download(transfer) => encoder.transfer(transfer, false),
        Action::Fill(place, color) => encoder.fill(place, color),
        Action::Copy(from, to) => encoder.copy(from, to),
        Action::Map(place, mode) => encoder.map(place, *mode),
        Action::Unmap(map) => encoder.unmap(*map),
        Action::Launch(launch) => encoder.launch(launch),
        Action::Query(query) => encoder.query(query),
        Action::Timestamps => encoder.timestamps(),
        Action::FillBuffer(place, pattern) => encoder.fill_buffer(place, pattern),
        &Action::Migrate { ref object, to_host, discards } => {
            encoder.migrate(object, to_host, discards)
        }
        Action::Marker => encoder.enqueue(cl::clEnqueueMarkerWithWaitList(queue)),
        Action::Barrier => encoder.enqueue(cl::clEnqueueBarrierWithWaitList(queue)),
        Action::Wait { by_callback: false } => encoder.wait_for_events(),
        Action::Wait { by_callback: true } => encoder.wait_for_callbacks(),
        Action::Gate => encoder.gate(),
        Action::Pause(microseconds) => encoder.pause(*microseconds),
        Action::Open(gate) => encoder.open(*gate),
        Action::ReleaseEvent(of) => encoder.release_event(*of),
        Action::Record(steps) => {
            encoder.begin_recording();
            for step in steps {
                let commands = encode(step, &step.action.generate(), at, encoder.resources);
                encoder.commands.extend(commands);
            }
            encoder.end_recording();
        }
        Action::Replay(record) => encoder.replay(record),
        Action::ReleaseCommandBuffer(record) => encoder.release_command_buffer(*record),
        Action::Flush => encoder.call(cl::clFlush(queue)),
        Action::Finish => encoder.call(cl::clFinish(queue)),
        // A map's answers are there at once, and are needed until its unmap.
        Action::Check(of, _) if !of.action.has_result() => {}
        Action::Check(of, _) if step.is_in_sequence() => encoder.fetch_result(of.id),
        Action::Check(of, _) => {
            encoder.wait();
            encoder.resources.retired.push(encoder.resources.results[&of.id].0);
        }
    }
    std::mem::take(&mut encoder.unneeded).into_iter().for_each(|handle| encoder.release(handle));
    encoder.resources.has_tested |= step.is_tested;
    encoder.resources.has_checked |=
        encoder.resources.has_tested && matches!(step.action, Action::Check(..));
    if !step.has_event {
        encoder.resources.events.remove(&step.id);
    }
    encoder.commands
}
