//! Makes the check that each kind of result needs.

use std::borrow::Cow;
use std::mem::replace;
use std::ops::Range;
use std::rc::Rc;

use super::answers::{ANSWER_BYTES, Answer, AnswerCheck, NO_ANSWER, pitch, timestamps, word};
use super::assess::Judge;
use super::check::{Check, Rule};
use super::lookups::{FastReads, ReadCheck};
use super::mistakes::{FinishedDownload, Hypotheses, disputed_layout};
use super::other_arguments::{ReadOfOthers, has_writes_of_other_image};
use super::progress::SkipScope;
use super::queries::{
    callback_answers, destructor_answers, kernel_answer, map_answers, questions, references_after,
};
use super::sequence;
use super::texels::{TexelCheck, pinned_texels};
use crate::command::Span;
use crate::plan::value::{Coords, Pitch};
use crate::program::{
    Action, CANARY, Kernel, Launch, Layout, MemoryModel, Object, Place, Query, Read, Rows,
    SeenChoices, Snapshot, Step, Transfer,
};
use crate::reference::{Cause, Color, Format, Image, ImageType, Note, Sampler};

const PADDING: Rule = Rule::envelope(
    "A command changes no host byte outside its rows [API: Reading, Writing and Copying Image Objects]",
);

/// The block of host memory that a step left its result in.
pub struct Found<'a> {
    pub block: usize,
    pub bytes: &'a [u8],
    /// For timestamps: the function behind each event.
    pub calls: &'a [&'static str],
}

self_cell::self_cell! {
    struct ReadCache {
        owner: Vec<Image>,
        #[not_covariant]
        dependent: FastReads,
    }
}

/// What checks carry over from one to the next.
#[derive(Default)]
pub struct ResultChecks {
    /// The fast paths of the last read, for further launches like it, and what they depend on.
    reads: Option<(ReadKey, ReadCache)>,
    map_without_row_pitch: Option<Place>,
    seen: SeenChoices,
    /// The block and the number of each answer whose call failed.
    unanswered: Vec<(usize, usize)>,
    /// The launches since the last [`Action::Begin`] that wrote one of several images.
    writes: Vec<Rc<Step>>,
    /// The kind of image, and the sampler, of the last check.
    last_subject: Option<(ImageType, Format, Option<Sampler>)>,
}

/// The images' contents and IDs, the sampler, the level of detail's bits, and the coordinates' type.
type ReadKey = (Vec<Snapshot>, Vec<usize>, Sampler, u32, Coords);

impl ResultChecks {
    /// A driver whose map had no row pitch may place another region anywhere, or crash over it.
    pub fn may_map_again(&self, step: &Step) -> bool {
        let (Action::Map(place, _), Some(first)) = (&step.action, &self.map_without_row_pitch)
        else {
            return true;
        };
        first.id != place.id || (first.level, first.region) == (place.level, place.region)
    }

    /// The call that was to store an answer there has failed, and has been judged for that.
    pub fn forget_answer(&mut self, place: Span) {
        self.unanswered.push((place.block.0, place.offset / ANSWER_BYTES));
    }

    pub fn begin_step(&mut self, next: &Rc<Step>) {
        match &next.action {
            Action::Begin(..) => self.writes.clear(),
            Action::Launch(Launch { kernel: Kernel::Write(_), arguments, .. })
                if arguments.has_others() =>
            {
                self.writes.push(Rc::clone(next));
            }
            _ => {}
        }
        // The cache would make the model copy an image before it writes to it.
        let is_read = matches!(next.action, Action::Launch(Launch { kernel: Kernel::Read(_), .. }));
        self.reads.take_if(|_| !is_read && !matches!(next.action, Action::Check(..)));
    }

    /// A cause may need one format or one sampler, so a kernel's other arguments neither show nor refute it.
    fn follow_subject(&mut self, judge: &mut Judge, of: &Step) {
        let (image, sampler): (&Object, _) = match &of.action {
            Action::Launch(Launch { kernel: Kernel::Read(read), images, .. }) => {
                (&images[0], Some(read.sampler))
            }
            Action::Download(transfer) => (&transfer.place.object, None),
            _ => return,
        };
        let subject = Some((image.shape.image, image.codec.format(), sampler));
        if replace(&mut self.last_subject, subject) != subject && judge.case.has_unlike_arguments()
        {
            judge.forget_causes();
        }
    }

    /// Judges the result of the step `of`. Returns texels that the model must take as they are.
    pub fn check<'f>(
        &mut self,
        judge: &mut Judge,
        of: &Step,
        counted: Option<&Place>,
        found: &Found<'f>,
        memory: &MemoryModel,
    ) -> Option<Cow<'f, [u8]>> {
        self.follow_subject(judge, of);
        let packed = |bytes, answers: Vec<Answer>| {
            AnswerCheck::packed(found.block, found.bytes, bytes, answers)
        };
        match &of.action {
            Action::Download(transfer) if of.is_in_sequence() => {
                sequence::check_download(
                    judge,
                    (of, transfer),
                    (found.block, found.bytes),
                    memory,
                    &mut self.seen,
                );
                if judge.progress.is_running() {
                    check_gaps(judge, transfer.layout, &[], found);
                }
            }
            Action::Launch(launch) if of.is_in_sequence() => {
                sequence::check_reads(
                    judge,
                    (of, launch),
                    (found.block, found.bytes),
                    memory,
                    &mut self.seen,
                );
            }
            Action::Download(transfer) => {
                return memory.result(of).0[0].inspect(&transfer.place, |expected| {
                    check_texels(
                        judge,
                        (of, transfer),
                        counted,
                        (expected, found),
                        (memory, &self.writes),
                    )
                });
            }
            Action::Launch(launch @ Launch { kernel: Kernel::Read(read), .. }) => {
                self.check_reads(judge, of, (read, launch), found, memory);
            }
            Action::Launch(Launch { kernel: Kernel::Query(queries), images, .. }) => {
                let answers = queries.iter().map(|&query| kernel_answer(query, &images[0]));
                judge.assess(&packed(4, answers.collect()).counted());
            }
            Action::Query(Query::ContextReferences(_)) => {
                let answers = vec![references_after(word(found.bytes, 0))];
                judge.assess(&AnswerCheck::new(found.block, found.bytes, answers).counted());
            }
            Action::Query(Query::Destructors(_)) => {
                judge.assess(&packed(4, destructor_answers()).counted())
            }
            Action::Wait { .. } => judge.assess(&packed(4, callback_answers(of.after.len()))),
            Action::Query(query) => {
                let numbered = questions(query, judge.device).into_iter().enumerate();
                let answered = numbered
                    .filter(|(number, _)| !self.unanswered.contains(&(found.block, *number)));
                let answers = answered.map(|(number, (_, answer))| {
                    answer.placed(number * ANSWER_BYTES, 8, found.bytes)
                });
                judge.assess(
                    &AnswerCheck::new(found.block, found.bytes, answers.collect()).counted(),
                );
            }
            Action::Map(place, _) => self.check_mapping(judge, place, found),
            Action::Timestamps => judge.assess(&timestamps(found.calls, found.block, found.bytes)),
            // Between its rows, the memory was the driver's.
            Action::Release(object) => check_gaps(judge, object.layout.flattened(), &[], found),
            _ => unreachable!("the validator saw that the step has a result"),
        }
        None
    }

    fn check_reads(
        &mut self,
        judge: &mut Judge,
        of: &Step,
        (read, launch): (&Read, &Launch),
        found: &Found,
        memory: &MemoryModel,
    ) {
        let ((snapshots, data), objects) = (memory.result(of), &launch.images);
        let ids = objects.iter().map(|object| object.id).collect();
        let key = (snapshots.to_vec(), ids, read.sampler, read.lod.to_bits(), read.coords);
        self.reads.take_if(|(old, _)| *old != key);
        let (_, cache) = self.reads.get_or_insert_with(|| {
            let images =
                snapshots.iter().zip(objects).map(|(snapshot, object)| snapshot.image(object));
            (key, ReadCache::new(images.collect(), |_| FastReads::default()))
        });
        cache.with_dependent(|images, fast| {
            // The last row of an image of results may have room to spare.
            let (coords, results): (_, &[Color]) =
                (data.arrays[0].values(), bytemuck::cast_slice(found.bytes));
            let check = ReadCheck::new(
                read,
                images,
                fast,
                coords,
                found.block,
                &results[..read.grid.texels()],
            );
            if !launch.arguments.has_others() {
                judge.assess(&check);
            } else if judge.first_rejected(&check).is_some() {
                judge.assess(&ReadOfOthers::new(&check, launch, memory, judge.model()));
            }
        });
    }

    fn check_mapping(&mut self, judge: &mut Judge, place: &Place, found: &Found) {
        let mut answers = map_answers(place, judge.device);
        let [row, slice] = [0, 8].map(|offset| pitch(found.bytes, offset));
        let offset = word(found.bytes, 16);
        // A mapping that starts outside the host's memory is the driver's own, and may have any pitch.
        let room = (place.owner().layout.bytes() as u64).saturating_sub(offset);
        let Rows { length, counts, .. } = place.host_layout(Pitch::Tight).rows;
        let pitches = [row, slice].map(|pitch| if pitch == NO_ANSWER { 0 } else { pitch });
        let reach = |axis: usize| pitches[axis].saturating_mul(counts[axis] as u64 - 1);
        let end = reach(0).saturating_add(reach(1)).saturating_add(length as u64);
        let leaves_host_memory = place.uses_host_memory() && (1..end).contains(&room);
        if leaves_host_memory && place.format.is_some() && place.parent.is_some() {
            // Such an image may have any place and pitch, but not ones that lead out of its memory.
            answers[0].accepted = length as u64..=place.layout.rows.pitches[0] as u64;
            answers[2].disputed = None;
        }
        let is_too_large =
            |axis: usize| counts[axis] > 1 && pitches[axis] > *answers[axis].accepted.end();
        // To follow these answers would write outside the mapping.
        let overruns = leaves_host_memory || room > 0 && (is_too_large(0) || is_too_large(1));
        judge.assess(&AnswerCheck::packed(found.block, found.bytes, 8, answers));
        if overruns {
            judge.progress.skip(SkipScope::Image);
        } else if row == NO_ANSWER && place.shape.image.axes().len() > 1 {
            self.map_without_row_pitch = Some(place.clone());
        }
    }
}

fn check_texels<'f>(
    judge: &mut Judge,
    (of, transfer): (&Step, &Transfer),
    counted: Option<&Place>,
    (expected, result @ &Found { block, bytes, .. }): (&[u8], &Found<'f>),
    (memory, writes): (&MemoryModel, &[Rc<Step>]),
) -> Option<Cow<'f, [u8]>> {
    let (place, snapshot) = (&transfer.place, &memory.result(of).0[0]);
    let fits = |it: &Layout| {
        *it.gather(bytes) == *expected && it.gaps(bytes.len()).all(|gap| are_canaries(&bytes[gap]))
    };
    let other_layout =
        disputed_layout(transfer).filter(|other| fits(other) && !fits(&transfer.layout));
    let layout = other_layout.unwrap_or(transfer.layout);
    let found = layout.gather(bytes);

    let is_disputed =
        FinishedDownload::new(transfer, snapshot, expected, &found).shows_disputed_upload();
    if is_disputed || other_layout.is_some() {
        judge.note(Note::SlicePitchIgnored, 1);
    }
    let before = if is_disputed { &found } else { expected };
    // Where other copies go wrong too, being within one image is not the cause.
    let are_copies_right = !judge.has_found(Cause::NotWritten) && !judge.has_unexplained();
    let Hypotheses { change, simulated, mut is_image_changed } =
        FinishedDownload::new(transfer, snapshot, before, &found)
            .hypotheses(memory, are_copies_right);
    let moved = counted.and_then(|counted| counted.overlap(place)).map_or(0, |it| it.texels());
    let mut check = TexelCheck {
        place,
        before,
        found: &found,
        block,
        layout,
        change,
        simulated,
        moved,
        pinned: &pinned_texels(judge.case, place),
        bounds: &[],
    };
    if has_writes_of_other_image(&check, writes, judge.model()) {
        (check.simulated, is_image_changed) = (Some(Cause::OtherImage), true);
    }
    judge.assess(&check);

    // After these, the driver's other commands may lay the texels out in either way.
    let layout_causes = [Cause::HostSlicePitch, Cause::HostPitches, Cause::MapLayers];
    let is_found = |cause| layout_causes.contains(&cause) && judge.has_found(cause);
    if check.suspects().into_iter().any(is_found) && before != check.found {
        judge.progress.skip(SkipScope::Image);
    } else if judge.progress.is_running() {
        match of.action.with_padding() {
            Some(padded) => snapshot.inspect(&padded, |it| check_gaps(judge, layout, it, result)),
            None => check_gaps(judge, layout, &[], result),
        }
    }
    (is_image_changed || is_disputed).then_some(found)
}

fn are_canaries(bytes: &[u8]) -> bool {
    // Without an early exit, this is vectorized.
    bytes.iter().fold(true, |all, &byte| all & (byte == CANARY))
}

/// Checks the bytes around the rows. They are canaries, unless a buffer's `padded` rows were read.
fn check_gaps(
    judge: &mut Judge,
    layout: Layout,
    padded: &[u8],
    &Found { block, bytes, .. }: &Found,
) {
    let expected = |at: usize| *padded.get(at.wrapping_sub(layout.start)).unwrap_or(&CANARY);
    let is_intact = |gap: &Range<usize>| {
        let [start, end] =
            [gap.start, gap.end].map(|at| at.saturating_sub(layout.start).min(padded.len()));
        let (before, rest) =
            bytes[gap.clone()].split_at(layout.start.clamp(gap.start, gap.end) - gap.start);
        let (inside, after) = rest.split_at(end - start);
        are_canaries(before) && *inside == padded[start..end] && are_canaries(after)
    };
    let mut changed = layout.gaps(bytes.len()).filter(|gap| !is_intact(gap)).flatten();
    let Some(offset) = changed.find(|&at| bytes[at] != expected(at)) else { return };
    let what = format!("host byte {}", offset as i64 - layout.start as i64);
    let byte = Answer::exactly(what, expected(offset).into(), Cause::PaddingChanged, PADDING);
    judge.assess(&AnswerCheck::new(block, bytes, vec![Answer { offset, bytes: 1, ..byte }]));
}
