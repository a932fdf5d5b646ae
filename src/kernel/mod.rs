//! Kernel source, from minijinja templates.

mod check;
mod child_process;
mod dropped;
mod environment;
mod files;
mod marks;
mod opencl_c;
mod parameters;
mod queries;
mod spirv;
mod variables;

use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::{Deserialize, Serialize};

pub use check::{check_cases, check_syntax, check_template, serve_trial};
pub use child_process::TRIAL_COMMAND;
pub use parameters::{ObjectParameter, RESULTS_WIDTH, Spacer, arranged};
pub use queries::KernelQuery;
pub use spirv::{SpirvModule, SpirvTools};

use crate::bundled;
use crate::case::Case;
use crate::device::Device;
use crate::plan::Problems;
use crate::plan::interface::{Program, Subject};
use crate::plan::value::{Access, Mips, Op};
use variables::Variables;

/// A template that cannot be rendered. It prints with its file, line and text.
pub type TemplateError = Problems;

/// One program, as it goes to the driver. Its kernel is named [`KERNEL_NAME`].
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Source {
    pub text: String,
    /// For a linked program: the unit that calls the built-ins.
    pub library: String,
    pub options: String,
    pub program: Program,
}

pub const KERNEL_NAME: &str = "test";

impl Source {
    pub fn unit(&self, is_library: bool) -> &str {
        if is_library { &self.library } else { &self.text }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "<{} lines, options {:?}>", self.text.lines().count(), self.options)
    }
}

/// Equal for cases that use the same program, so that they can be scheduled together.
pub fn key(case: &Case) -> u64 {
    let template = case.template.as_ref().map(|own| (&own.folder, &own.name));
    let making = (&case.build_options, case.program, case.subject);
    let program = Variables::of(case, Device::with_everything()).map(|it| (it, template, making));
    // A sequence has several programs, most of which follow from its image.
    let image =
        (case.op == Op::Sequence).then(|| (case.image.kernel_type(), case.format.like.class()));
    BuildHasherDefault::<DefaultHasher>::default().hash_one((program, image))
}

/// The case's program, if it has one. Without a device, it is for one that has everything.
/// A case with an own template must have passed [`check_template`], alone or with others.
pub fn source(case: &Case, device: Option<&Device>) -> Result<Option<Source>, TemplateError> {
    let device = device.unwrap_or(Device::with_everything());
    let Some(variables) = Variables::of(case, device) else { return Ok(None) };
    let text = match &case.template {
        None => environment::render_bundled(&variables)?,
        Some(own) => child_process::on_large_stack(|| {
            let environment = environment::own_environment(own, |_, text| text);
            environment::render_own(&environment, own, &variables)
        })?,
    };
    with_text(text, variables, case, device).map(Some)
}

/// The program of a `modify` step, given the case that only writes its `read_write` image.
pub fn modifying_source(case: &Case, device: &Device) -> Option<Source> {
    let variables = Variables::of(case, device)?;
    with_text(environment::render_named("modify", &variables).ok()?, variables, case, device).ok()
}

fn with_text(
    text: String,
    mut variables: Variables,
    case: &Case,
    device: &Device,
) -> Result<Source, TemplateError> {
    variables.is_library = true;
    let library =
        (case.program == Program::Linked).then(|| environment::render_named("library", &variables));
    Ok(Source {
        text,
        library: library.transpose()?.unwrap_or_default(),
        options: options(case, device),
        program: case.program,
    })
}

/// The images and samplers of a query's kernel, each with its index among the parameters.
pub fn object_parameters(case: &Case, device: &Device) -> Vec<(usize, ObjectParameter)> {
    let objects = Variables::of(case, device).into_iter().flat_map(|it| it.objects).map(Some);
    let (grid, answers) = (None, None);
    let all = arranged(case.parameters, objects.collect(), vec![grid, answers], |_| None);
    all.into_iter().enumerate().filter_map(|(index, object)| Some((index, object?))).collect()
}

/// The program that reads or writes a buffer.
pub fn copying_source() -> Source {
    let text = bundled::KERNELS.get_file("copy_bytes.cl").and_then(|file| file.contents_utf8());
    Source { text: text.expect("the kernel is bundled").into(), ..Source::default() }
}

fn options(case: &Case, device: &Device) -> String {
    // Without `-cl-std`, a program is built as OpenCL C 1.x, which has neither of these.
    let needs_newer = case.access == Access::ReadWrite || case.mips != Mips::None;
    let standard = match device.language {
        [major @ (2..), minor] if needs_newer && !case.build_options.contains("-cl-std") => {
            format!("-cl-std=CL{major}.{minor} ")
        }
        _ => String::new(),
    };
    let described = if case.subject == Subject::Parameters { "-cl-kernel-arg-info " } else { "" };
    (standard + described + &case.build_options).trim_end().into()
}
