//! Gives floor.c the work of cltest's cases.

use std::collections::HashMap;
use std::fs::{self, File};

use cltest::reference::{Addressing, ChannelOrder, ChannelType, Class, Filter, ImageType};
use opencl3::memory as cl;

use crate::Fallible;
use crate::harness::{Case, Harness};
use crate::measure::ResourceUsage;

/// The time that the bare driver takes for as many samples as `cases` judged, on all the cores.
pub fn measure(harness: &Harness, cases: &[Case]) -> Fallible<ResourceUsage> {
    let list = harness.folder.path().join("jobs");
    // Each kernel's first job goes first, so that threads build side by side.
    let mut jobs = cases.iter().map(job).collect::<Fallible<Vec<_>>>()?;
    let mut seen = HashMap::new();
    jobs.sort_by_cached_key(|(_, options)| seen.insert(options.clone(), ()).is_some());
    let lines = jobs.iter().map(|(numbers, options)| format!("{numbers} {options}\n"));
    fs::write(&list, lines.collect::<String>())?;

    harness.bare("floor", harness.cores, File::open(list)?.into())
}

/// A line for floor.c, with its build options apart. An image over a buffer becomes a plain one.
fn job(case: &Case) -> Fallible<(String, String)> {
    let axis = |name, default| case.axis(name).unwrap_or(default);
    let (op, access, coords) = (axis("op", ""), axis("access", ""), axis("coords", "int"));
    let order: ChannelOrder = axis("order", "").parse()?;
    let ty: ChannelType = axis("type", "").parse()?;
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
        "{op} {} {} {} {} {normalized} {addressing} {filter} {integer} {}",
        image.code(),
        order.code(),
        ty.code(),
        axis("size", "").replace('x', " "),
        case.samples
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
    let options = format!(
        "-DACCESS={access} -DIMAGE={image_type} -DCOORD={coord} -DCOLOR={color} \
         -D{role}={op}_image{suffix} -DPART={part}{standard}"
    );
    Ok((numbers, options))
}
