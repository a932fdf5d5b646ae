//! `query`: the host and a kernel ask about an image.

use super::bench::{Bench, Step, flat_grid};
use super::check::{Answer, Answers, Rule};
use super::command::{Argument, Question};
use super::host::has_slices;
use super::shapes::Turn;
use super::target::Target;
use crate::device::FormatCodes;
use crate::kernel::KernelQuery;
use crate::plan::value::{Data, Mips};
use crate::reference::{Axis, Cause, Floats, ImageType, Note};

const HOST: Rule =
    Rule::must("A query gives what the image was created with [API: Image Object Queries]");
const KERNEL: Rule = Rule::must(
    "A kernel's query gives what the image was created with [C: Built-in Image Query Functions]",
);

/// What tiled memory may add, beyond rounding up to a power of two: bytes to a row, rows to a slice.
const ROW_PADDING: usize = 4096;
const SLICE_PADDING: usize = 256;

pub fn run(bench: &mut Bench, turn: &Turn) -> Step {
    let target = Target::source(bench, turn, Data::Plain, Floats::Any)?;

    let (questions, expected): (Vec<_>, Vec<_>) =
        host_queries(bench, turn, &target).into_iter().unzip();
    let block = bench.ask(&questions)?;
    bench.judge.count(questions.len());
    let unanswered = Some("has the wrong size");
    let expected = expected.into_iter().map(|answer| Answer { unanswered, ..answer });
    bench.judge.assess(&Answers::packed(block, bench.executor.bytes(block), 8, expected));
    bench.retire(block)?;

    let queries = KernelQuery::all(turn.shape.image, bench.case.mips != Mips::None);
    let output = bench.output(4 * queries.len())?;
    bench.launch(&[target.object], flat_grid(1), &[Argument::Object(output)])?;
    let block = bench.collect(output, 4 * queries.len())?;
    bench.judge.count(queries.len());
    let expected =
        queries.into_iter().map(|query| kernel_answer(query, turn, bench.case.format.codes));
    bench.judge.assess(&Answers::packed(block, bench.executor.bytes(block), 4, expected));
    bench.retire(block)?;
    target.release(bench)
}

fn host_queries(bench: &Bench, turn: &Turn, target: &Target) -> Vec<(Question, Answer)> {
    let (image, shape, codec) = (target.object, turn.shape, target.image.codec());
    let info = |name: u32, bytes: usize, what: &str, value: usize, cause| {
        (
            Question::Image { image, name, bytes },
            Answer::exactly(format!("CL_IMAGE_{what}"), value as u64, cause, HOST),
        )
    };
    let size = |name, what, value, cause| info(name, size_of::<usize>(), what, value, cause);
    let length =
        |name, what, axis| size(name, what, shape.along(axis).unwrap_or(0), Cause::SizeQuery);
    // That a pitch is exactly the one given, or the tight one, is a late clarification. Before it,
    // drivers gave the pitch of their own memory, which is padded but no more than to `padded`.
    let pitch = |name, what, value: usize, padded: usize| {
        let (question, answer) = size(name, what, value, Cause::PitchQuery);
        let disputed = (value > 0).then_some((Note::LargerPitch, value as u64..=padded as u64));
        (question, Answer { disputed, ..answer })
    };
    let or_default = |given: usize, default: usize| if given == 0 { default } else { given };
    let row = or_default(target.pitches[0], codec.bytes(shape.size[0]));
    let rows = if shape.image == ImageType::D1Array { 1 } else { shape.size[1] };
    let slice = if has_slices(shape.image) { or_default(target.pitches[1], row * rows) } else { 0 };

    let padded_row = 2 * row + ROW_PADDING;
    let padded_slice = padded_row * (2 * (slice / row) + SLICE_PADDING);

    let FormatCodes(order, ty) = bench.case.format.codes;
    let format = Answer::exactly(
        "CL_IMAGE_FORMAT (type × 2^32 + order)",
        u64::from(ty) << 32 | u64::from(order),
        Cause::FormatQuery,
        HOST,
    );
    let levels = u64::from(turn.levels);
    let levels = Answer::within(
        "CL_IMAGE_NUM_MIP_LEVELS",
        if levels == 1 { 0 } else { levels }..=levels,
        Cause::LevelsQuery,
        HOST,
    );
    let mut queries = vec![
        (Question::Image { image, name: 0x1110, bytes: 8 }, format),
        pitch(0x1112, "ROW_PITCH", row, padded_row),
        pitch(0x1113, "SLICE_PITCH", slice, padded_slice),
        length(0x1114, "WIDTH", Axis::Width),
        length(0x1115, "HEIGHT", Axis::Height),
        length(0x1116, "DEPTH", Axis::Depth),
        length(0x1117, "ARRAY_SIZE", Axis::Layers),
        (
            Question::IsOver { image, buffer: target.buffer },
            Answer::exactly("whether CL_IMAGE_BUFFER is the image's", 1, Cause::ObjectQuery, HOST),
        ),
        (Question::Image { image, name: 0x1119, bytes: 4 }, levels),
        info(0x111A, 4, "NUM_SAMPLES", 0, Cause::LevelsQuery),
        (
            Question::ObjectType(image),
            Answer::exactly("CL_MEM_TYPE", shape.image.code().into(), Cause::ObjectQuery, HOST),
        ),
    ];
    // A RAW texel has no whole size.
    if codec.format().ty.width_multiple() == 1 {
        queries.push(size(0x1111, "ELEMENT_SIZE", codec.bytes(1), Cause::FormatQuery));
    }
    queries
}

fn kernel_answer(query: KernelQuery, turn: &Turn, FormatCodes(order, ty): FormatCodes) -> Answer {
    let (value, cause) = match query {
        KernelQuery::Length(axis) => (turn.shape.along(axis).unwrap_or(0) as u64, Cause::SizeQuery),
        KernelQuery::Dim(part) => {
            (turn.shape.size.get(part).map_or(0, |&length| length as u64), Cause::SizeQuery)
        }
        KernelQuery::Order => (order.into(), Cause::FormatQuery),
        KernelQuery::Type => (ty.into(), Cause::FormatQuery),
        KernelQuery::Levels => (turn.levels.into(), Cause::LevelsQuery),
    };
    Answer::exactly([query.function(), query.component()].concat(), value, cause, KERNEL)
}
