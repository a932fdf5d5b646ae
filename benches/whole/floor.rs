//! Gives floor.c the work of cltest's cases.

use std::collections::HashMap;
use std::fs::{self, File};

use cltest::reference::{Addressing, ChannelOrder, ChannelType, Class, Filter, ImageType};
use opencl3::memory as cl;

use crate::Fallible;
use crate::harness::{Case, Harness};
use crate::measure::ResourceUsage;

/// The images of one line for floor.c.
struct Images {
    count: u64,
    order: ChannelOrder,
    ty: ChannelType,
    /// As `WIDTHxROWS`.
    size: String,
}

/// The time that the bare driver takes for as many samples as `cases` judged, on all the cores. Each has
/// a pinned size, and gets one image like its own.
pub fn measure(harness: &Harness, cases: &[Case]) -> Fallible<ResourceUsage> {
    run(harness, cases, |case| {
        let axis = |name| case.axis(name).unwrap_or("");
        Ok(Images {
            count: 1,
            order: axis("order").parse()?,
            ty: axis("type").parse()?,
            size: axis("size").into(),
        })
    })
}

/// The same for any cases. Each gets as many images as its `size` stands for, but flat ones of four bytes a texel.
pub fn measure_simplified(harness: &Harness, cases: &[Case]) -> Fallible<ResourceUsage> {
    run(harness, cases, |case| {
        let axis = |name| case.axis(name).unwrap_or("");
        let axes = axis("image").parse().map_or(1, |image: ImageType| image.axes().len());
        let sizes = match axis("size") {
            "random" => 3,
            "small" => [12, 96, 768][axes - 1],
            "edges" => 16 * axes as u64,
            "max" => axes as u64,
            _ => 1,
        };
        let count = if axis("op") == "copy" && axis("to") != "buffer" { 2 * sizes } else { sizes };
        let ty = match axis("type").parse().map(|ty: ChannelType| ty.class()) {
            Ok(Class::Int) => ChannelType::SignedInt8,
            Ok(Class::Uint) => ChannelType::UnsignedInt8,
            _ => ChannelType::UnormInt8,
        };
        // A case reads each texel about ten times.
        let texels = case.samples / count / if axis("op") == "read" { 10 } else { 1 };
        let size = format!("{}x{}", texels.clamp(1, 64), (texels / 64).clamp(1, 2048));
        Ok(Images { count, order: ChannelOrder::Rgba, ty, size })
    })
}

fn run(
    harness: &Harness,
    cases: &[Case],
    images: impl Fn(&Case) -> Fallible<Images>,
) -> Fallible<ResourceUsage> {
    let list = harness.folder.path().join("jobs");
    // Each kernel's first job goes first, so that threads build side by side.
    let mut jobs =
        cases.iter().map(|case| job(case, images(case)?)).collect::<Fallible<Vec<_>>>()?;
    let mut seen = HashMap::new();
    jobs.sort_by_cached_key(|(_, options)| seen.insert(options.clone(), ()).is_some());
    let lines = jobs.iter().map(|(numbers, options)| format!("{numbers} {options}\n"));
    fs::write(&list, lines.collect::<String>())?;

    harness.bare("floor", harness.cores, File::open(list)?.into())
}

/// A line for floor.c, with its build options apart. An image over a buffer becomes a plain one.
fn job(case: &Case, Images { count, order, ty, size }: Images) -> Fallible<(String, String)> {
    let axis = |name, default| case.axis(name).unwrap_or(default);
    let op = Some(axis("op", "")).filter(|op| ["read", "write"].contains(op)).unwrap_or("move");
    let (access, coords) = (axis("access", ""), axis("coords", "int"));
    let (image, image_type) = match axis("image", "") {
        "1d_array" => (ImageType::D1Array, "image1d_array_t"),
        _ if order.is_depth() => (ImageType::D2, "image2d_depth_t"),
        _ => (ImageType::D2, "image2d_t"),
    };
    let addressing = match axis("addressing", "none").parse()? {
        Addressing::ClampToEdge => cl::CL_ADDRESS_CLAMP_TO_EDGE,
        Addressing::Clamp => cl::CL_ADDRESS_CLAMP,
        Addressing::Repeat => cl::CL_ADDRESS_REPEAT,
        Addressing::MirroredRepeat => cl::CL_ADDRESS_MIRRORED_REPEAT,
        _ => cl::CL_ADDRESS_NONE,
    };
    let is_linear = axis("filter", "nearest").parse::<Filter>()? == Filter::Linear;
    let filter = if is_linear { cl::CL_FILTER_LINEAR } else { cl::CL_FILTER_NEAREST };
    let [normalized, integer] = ["normalized", "int"].map(|kind| u8::from(coords == kind));
    let numbers = format!(
        "{op} {count} {} {} {} {} {normalized} {addressing} {filter} {integer} {}",
        image.code(),
        order.code(),
        ty.code(),
        size.replace('x', " "),
        case.samples.div_ceil(count)
    );

    let (color, suffix) = match ty.class() {
        Class::Float => ("float4", "f"),
        Class::Int => ("int4", "i"),
        Class::Uint => ("uint4", "ui"),
    };
    let role = match (op, axis("sampler", "none")) {
        ("write", _) => "WRITE",
        (_, "none") => "FETCH",
        _ => "SAMPLE",
    };
    let coord = if coords == "int" { "int2" } else { "float2" };
    let part = if order.is_depth() { ".x" } else { ".xyzw" };
    let needs_newer = access == "read_write" || order.is_depth();
    let standard = if needs_newer { " -cl-std=CL3.0" } else { "" };
    // cltest needs a kernel for each type of image.
    let own_type = axis("image", "").replace("2d_buffer", "2d");
    let options = format!(
        "-DFOR_{own_type} -DACCESS={access} -DIMAGE={image_type} -DCOORD={coord} -DCOLOR={color} \
         -D{role}={op}_image{suffix} -DPART={part}{standard}"
    );
    Ok((numbers, options))
}
