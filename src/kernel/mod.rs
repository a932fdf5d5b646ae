//! Kernel source, from minijinja templates.

mod check;
mod child_process;
mod dropped;
mod environment;
mod files;
mod marks;
mod opencl_c;
mod queries;
mod variables;

use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

pub use check::{check_cases, check_syntax, check_template};
pub use queries::KernelQuery;

use crate::bundled;
use crate::case::Case;
use crate::device::Device;
use crate::plan::Problems;
use crate::plan::value::{Access, Mips, Op};
use variables::Variables;

/// A template that cannot be rendered. It prints with its file, line and text.
pub type TemplateError = Problems;

/// One program, as it goes to the driver. Its kernel is named [`KERNEL_NAME`].
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Source {
    pub text: String,
    pub options: String,
}

pub const KERNEL_NAME: &str = "test";

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "<{} lines, options {:?}>", self.text.lines().count(), self.options)
    }
}

/// Equal for cases that use the same program, so that they can be scheduled together.
pub fn key(case: &Case) -> u64 {
    let template = case.template.as_ref().map(|own| (&own.folder, &own.name));
    let program = Variables::of(case).map(|variables| (variables, template, &case.build_options));
    // A sequence has several programs, most of which follow from its image.
    let image =
        (case.op == Op::Sequence).then(|| (case.image.kernel_type(), case.format.like.class()));
    BuildHasherDefault::<DefaultHasher>::default().hash_one((program, image))
}

/// The case's program, if it has one. Without a device, it is for OpenCL C 3.0.
/// A case with an own template must have passed [`check_template`], alone or with others.
pub fn source(case: &Case, device: Option<&Device>) -> Result<Option<Source>, TemplateError> {
    let Some(variables) = Variables::of(case) else { return Ok(None) };
    let text = match &case.template {
        None => environment::render_bundled(&variables)?,
        Some(own) => child_process::on_large_stack(|| {
            let environment = environment::own_environment(own, |_, text| text);
            environment::render_own(&environment, own, &variables)
        })?,
    };
    Ok(Some(Source { text, options: options(case, device) }))
}

/// The program of a `modify` step, given the case that only writes its `read_write` image.
pub fn modifying_source(case: &Case, device: &Device) -> Option<Source> {
    let text = environment::render_named("modify", &Variables::of(case)?).ok()?;
    Some(Source { text, options: options(case, Some(device)) })
}

/// The program that reads or writes a buffer.
pub fn copying_source() -> Source {
    let text = bundled::KERNELS.get_file("copy_bytes.cl").and_then(|file| file.contents_utf8());
    Source { text: text.expect("the kernel is bundled").into(), options: String::new() }
}

fn options(case: &Case, device: Option<&Device>) -> String {
    // Without `-cl-std`, a program is built as OpenCL C 1.x, which has neither of these.
    let needs_newer = case.access == Access::ReadWrite || case.mips != Mips::None;
    let standard = match device.map_or([3, 0], |device| device.language) {
        [major @ (2..), minor] if needs_newer && !case.build_options.contains("-cl-std") => {
            format!("-cl-std=CL{major}.{minor} ")
        }
        _ => String::new(),
    };
    (standard + &case.build_options).trim_end().into()
}
