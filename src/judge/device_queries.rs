//! What is asked of the device, and which answers are right.

use super::answers::Answer;
use super::check::Rule;
use super::question::{Asked, Asker, Function, Question};
use crate::command::constants::*;
use crate::device::{Device, FormatCodes};
use crate::reference::{Cause, ChannelOrder, ChannelType, Edition, Format, ImageType, Note, Usage};

const LISTED: Rule = Rule::must(
    "A device lists the required formats [API: Minimum List of Supported Image Formats]",
);
const LIMIT: Rule =
    Rule::must("A device's image limits reach the minimums [API: Querying Devices]");
const AGREES: Rule = Rule::must(
    "A device's extensions, features, limits and lists of formats agree on what it supports [API: OpenCL 3.0 Backwards Compatibility]",
);
const CAPABLE: Rule = Rule::must(
    "A device with images has their SPIR-V capabilities [SPIR-V Environment: Required Capabilities]",
);

pub fn about_format(image: ImageType, usage: Usage, format: FormatCodes) -> Asked {
    let answer = Answer::exactly(
        format!("whether it is listed for {usage}"),
        1,
        Cause::FormatMissing,
        LISTED,
    );
    (Question::IsListed(image, usage, Some(format)), answer)
}

#[rustfmt::skip]
pub fn about_limits(device: &Device, image: ImageType) -> Vec<Asked> {
    use ImageType::{D1Array, D1Buffer, D2Array, D3};
    let (is_flat, has_rows) = (!matches!(image, D1Buffer | D3), image.filtered_axes() == 2);
    let is_embedded = device.edition() == Edition::Embedded;
    // Cases that need a missing feature are skipped, so its limit is checked with the 2D images.
    let lacks_3d = image == ImageType::D2 && !is_embedded && !device.supports(D3, Usage::ReadOnly);
    let has_read_write = device.limits.read_write_images > 0 || device.edition() == Edition::Full2x;
    // For the full and the embedded profile: what the Khronos CTS demands, and what the
    // specification's table does, which is not versioned.
    let rows = [
        (CL_DEVICE_IMAGE2D_MAX_WIDTH,         is_flat,                            [8192, 16384],  [2048, 2048]),
        (CL_DEVICE_IMAGE2D_MAX_HEIGHT,        has_rows,                           [8192, 16384],  [2048, 2048]),
        (CL_DEVICE_IMAGE3D_MAX_WIDTH,         image == D3 || lacks_3d,            [2048, 2048],   [2048, 2048]),
        (CL_DEVICE_IMAGE3D_MAX_HEIGHT,        image == D3,                        [2048, 2048],   [2048, 2048]),
        (CL_DEVICE_IMAGE3D_MAX_DEPTH,         image == D3,                        [2048, 2048],   [2048, 2048]),
        (CL_DEVICE_IMAGE_MAX_ARRAY_SIZE,      matches!(image, D1Array | D2Array), [2048, 2048],   [256, 256]),
        (CL_DEVICE_IMAGE_MAX_BUFFER_SIZE,     image == D1Buffer,                  [65536, 65536], [2048, 2048]),
        (CL_DEVICE_MAX_READ_IMAGE_ARGS,       true,                               [128, 128],     [8, 8]),
        (CL_DEVICE_MAX_WRITE_IMAGE_ARGS,      true,                               [8, 64],        [1, 8]),
        (CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, has_read_write,                     [64, 64],       [8, 8]),
        (CL_DEVICE_MAX_SAMPLERS,              true,                               [16, 16],       [8, 8]),
        (CL_DEVICE_COMPILER_AVAILABLE,        !is_embedded,                       [1, 1],         [0, 0]),
    ];
    Vec::from_iter(rows.into_iter().filter(|row| row.1).map(|(name, _, full, embedded)| {
        let [least, table] = if is_embedded { embedded } else { full };
        let bytes = if name.name.starts_with("CL_DEVICE_IMAGE") { SIZE } else { 4 };
        let (question, answer) = Asker(Function::Device, Cause::LimitTooLow, LIMIT).at_least(name, bytes, table);
        (question, Answer { disputed: Some((Note::LowLimit, least..=table)), ..answer })
    }))
}

pub fn about_features(device: &Device) -> Vec<Asked> {
    let claim = |question, what: String, is_true: bool| {
        (question, Answer::exactly(what, is_true.into(), Cause::FeatureMismatch, AGREES))
    };
    let names = |function, list: Constant, name, is_named| {
        claim(
            Question::HasName(function, list, name),
            format!("whether {} has {name}", list.name),
            is_named,
        )
    };
    let writes_3d = "cl_khr_3d_image_writes";
    // A platform names only the extensions that all of its devices have.
    let (question, answer) = names(Function::Platform, CL_PLATFORM_EXTENSIONS, writes_3d, false);
    let what = format!("{}, for a device without {writes_3d}", answer.what);
    let accepted = 0..=device.has(writes_3d).into();
    let mut questions = vec![(question, Answer { what, accepted, ..answer })];
    if device.edition() == Edition::Full2x {
        let required = [writes_3d, "cl_khr_depth_images", "cl_khr_image2d_from_buffer"];
        questions
            .extend(required.map(|name| names(Function::Device, CL_DEVICE_EXTENSIONS, name, true)));
    }
    if device.version[0] < 3 {
        return questions;
    }
    let of_opencl_c_2 = ["__opencl_c_3d_image_writes", "__opencl_c_read_write_images"];
    questions.extend(of_opencl_c_2.into_iter().find(|it| !device.has(it)).map(|lacking| {
        let what = format!("whether OpenCL C 2.0 is listed without {lacking}");
        claim(Question::HasWord(CL_DEVICE_OPENCL_C_ALL_VERSIONS, 2 << 22), what, false)
    }));
    [questions, about_optional_features(device), about_spirv(device)].concat()
}

/// The feature that a question about features ends in, and whether its answer is for a device that names it.
pub fn premise(question: &str) -> Option<(&str, bool)> {
    let (rest, feature) = question.rsplit_once(' ')?;
    let is_named = rest.ends_with(" with");
    (is_named || rest.ends_with(" without")).then_some((feature, is_named))
}

/// OpenCL 3.0 made these optional.
fn about_optional_features(device: &Device) -> Vec<Asked> {
    let ask = Asker(Function::Device, Cause::FeatureMismatch, AGREES);
    // The answer must be true, or above 0, exactly if the device names the feature.
    let given = |feature: &str, (question, answer): Asked, if_named: bool| {
        let is_named = device.has(feature);
        let what =
            format!("{} {} {feature}", answer.what, if is_named { "with" } else { "without" });
        let accepted = if is_named == if_named { 1..=u32::MAX.into() } else { 0..=0 };
        (question, Answer { what, accepted, ..answer })
    };
    let number = |feature, name| given(feature, ask.number(name, 4, 0), true);
    let listed = |feature, image, usage, format: Option<Format>| {
        let subject = format.map_or("no format".into(), |format| format.to_string());
        let what = format!("whether {subject} is listed for {usage} {image} images");
        let question = Question::IsListed(image, usage, format.map(FormatCodes::from));
        given(feature, (question, Answer::exactly(what, 0, ask.1, ask.2)), format.is_some())
    };
    let depth = |ty| Some(Format::new(ChannelOrder::Depth, ty));
    vec![
        number("__opencl_c_images", CL_DEVICE_IMAGE_SUPPORT),
        number("__opencl_c_read_write_images", CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS),
        number("cl_khr_image2d_from_buffer", CL_DEVICE_IMAGE_PITCH_ALIGNMENT),
        number("cl_khr_image2d_from_buffer", CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT),
        listed("__opencl_c_read_write_images", ImageType::D2, Usage::KernelReadAndWrite, None),
        listed("__opencl_c_3d_image_writes", ImageType::D3, Usage::WriteOnly, None),
        listed("cl_khr_3d_image_writes", ImageType::D3, Usage::WriteOnly, None),
        listed("cl_khr_depth_images", ImageType::D2, Usage::ReadOnly, depth(ChannelType::Float)),
        listed(
            "cl_khr_depth_images",
            ImageType::D2,
            Usage::ReadOnly,
            depth(ChannelType::UnormInt16),
        ),
    ]
}

fn about_spirv(device: &Device) -> Vec<Asked> {
    let capabilities = [
        (13, "ImageBasic", true),
        (20, "LiteralSampler", true),
        (43, "Sampled1D", true),
        (44, "Image1D", true),
        (46, "SampledBuffer", true),
        (47, "ImageBuffer", true),
        (14, "ImageReadWrite", device.limits.read_write_images > 0),
        (15, "ImageMipmap", device.has("cl_khr_mipmap_image_writes")),
        (5570, "SubgroupImageBlockIOINTEL", device.has("cl_intel_spirv_subgroups")),
        (5579, "SubgroupImageMediaBlockIOINTEL", device.has("cl_intel_spirv_media_block_io")),
    ];
    let answers = device.spirv.is_some() && device.has("cl_khr_spirv_queries");
    Vec::from_iter(capabilities.into_iter().filter(|it| answers && it.2).map(|(code, name, _)| {
        let what = format!("whether the device has the SPIR-V capability {name}");
        let answer = Answer::exactly(what, 1, Cause::FeatureMismatch, CAPABLE);
        (Question::HasWord(CL_DEVICE_SPIRV_CAPABILITIES, code), answer)
    }))
}
