//! `formats`: the device lists what it must, and its limits reach the required minimums.

use super::bench::{Bench, Step, Stop};
use super::check::{Answer, Answers, Rule};
use super::command::{DriverError, Question};
use crate::device::Device;
use crate::plan::value::{Destination, Op};
use crate::reference::{Cause, Edition, ImageType, Note, Usage};

const LISTED: Rule = Rule::must(
    "A device lists the required formats [API: Minimum List of Supported Image Formats]",
);
const LIMIT: Rule =
    Rule::must("A device's image limits reach the minimums [API: Querying Devices]");

pub fn run(bench: &mut Bench) -> Step {
    let (case, device) = (bench.case, &bench.setting.device);
    let required =
        Usage::ALL.iter().filter(|&&usage| device.must_list(case.format.like, case.image, usage));
    let listed = required.map(|&usage| {
        let answer = Answer::exactly(
            format!("whether it is listed for {usage}"),
            1,
            Cause::FormatMissing,
            LISTED,
        );
        (Question::IsListed { image: case.image, usage, format: case.format.codes }, answer)
    });
    let (questions, expected): (Vec<_>, Vec<_>) = listed.chain(limits(device, case.image)).unzip();
    let block = bench.ask(&questions)?;
    bench.judge.count(questions.len());
    bench.judge.assess(&Answers::packed(block, bench.executor.bytes(block), 8, expected));
    bench.retire(block)
}

/// Fails a case of any operation whose list of formats the driver answered with an error.
pub fn require_lists(bench: &mut Bench) -> Step {
    let case = bench.case;
    let is_needed = |list: (ImageType, Usage)| match case.to {
        Some(Destination::Image { image, .. }) if list == (image, case.destination_usage()) => true,
        _ => list.0 == case.image && (case.op == Op::Formats || list.1 == case.usage()),
    };
    let mut errors = bench.setting.device.format_errors.iter();
    let Some(&(image, usage, code)) = errors.find(|error| is_needed((error.0, error.1))) else {
        return Ok(());
    };
    // Asking again gives a reproducer its call.
    bench.ask(&[Question::IsListed { image, usage, format: case.format.codes }])?;
    Err(Stop::Driver(DriverError { call: "clGetSupportedImageFormats", code, log: None }))
}

/// The limits that bear on an image type.
#[rustfmt::skip]
fn limits(device: &Device, image: ImageType) -> impl Iterator<Item = (Question, Answer)> {
    use ImageType::{D1Array, D1Buffer, D2Array, D3};
    let (is_flat, has_rows) = (!matches!(image, D1Buffer | D3), image.filtered_axes() == 2);
    let is_embedded = device.edition() == Edition::Embedded;
    // Cases that need a missing feature are skipped, so its limit is checked with the 2D images.
    let lacks_3d = image == ImageType::D2 && !is_embedded && !device.supports(D3, Usage::ReadOnly);
    let has_read_write = device.limits.read_write_images > 0 || device.edition() == Edition::Full2x;
    // For the full and the embedded profile: what the Khronos CTS demands, and what the
    // specification's table does, which is not versioned.
    let rows = [
        (0x1011, "IMAGE2D_MAX_WIDTH",         is_flat,                             [8192, 16384],  [2048, 2048]),
        (0x1012, "IMAGE2D_MAX_HEIGHT",        has_rows,                            [8192, 16384],  [2048, 2048]),
        (0x1013, "IMAGE3D_MAX_WIDTH",         image == D3 || lacks_3d,             [2048, 2048],   [2048, 2048]),
        (0x1014, "IMAGE3D_MAX_HEIGHT",        image == D3,                         [2048, 2048],   [2048, 2048]),
        (0x1015, "IMAGE3D_MAX_DEPTH",         image == D3,                         [2048, 2048],   [2048, 2048]),
        (0x1041, "IMAGE_MAX_ARRAY_SIZE",      matches!(image, D1Array | D2Array),  [2048, 2048],   [256, 256]),
        (0x1040, "IMAGE_MAX_BUFFER_SIZE",     image == D1Buffer,                   [65536, 65536], [2048, 2048]),
        (0x100E, "MAX_READ_IMAGE_ARGS",       true,                                [128, 128],     [8, 8]),
        (0x100F, "MAX_WRITE_IMAGE_ARGS",      true,                                [8, 64],        [1, 8]),
        (0x104C, "MAX_READ_WRITE_IMAGE_ARGS", has_read_write,                      [64, 64],       [8, 8]),
        (0x1018, "MAX_SAMPLERS",              true,                                [16, 16],       [8, 8]),
        (0x1028, "COMPILER_AVAILABLE",        !is_embedded,                        [1, 1],         [0, 0]),
    ];
    rows.into_iter().filter(|row| row.2).map(move |(name, what, _, full, embedded)| {
        let [least, table] = if is_embedded { embedded } else { full };
        let answer = Answer::within(format!("CL_DEVICE_{what}"), table..=u64::MAX, Cause::LimitTooLow, LIMIT);
        (Question::Device { name }, Answer { disputed: Some((Note::LowLimit, least..=table)), ..answer })
    })
}
