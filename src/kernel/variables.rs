//! What a template sees. `docs/templates.md` describes each variable.

use std::iter::zip;
use std::sync::Arc;

use serde::Serialize;

use super::KernelQuery;
use super::parameters::{ObjectParameter, RESULTS_WIDTH, Spacer};
use crate::case::{Case, SamplerModes};
use crate::device::Device;
use crate::plan::interface::{ParameterOrder, Program, Results, Subject};
use crate::plan::value::{Access, Builtin, Coords, Lod, Mips, Op, SamplerSource};
use crate::reference::{Addressing, ChannelOrder, ChannelType, Class, Filter, Format, ImageType};

/// An image as a kernel parameter.
#[derive(Clone, PartialEq, Hash, Serialize)]
struct ImageParameter {
    r#type: String,
    access: Access,
    suffix: &'static str,
    color: &'static str,
    is_depth: bool,
}

impl ImageParameter {
    fn new(image: ImageType, format: Format, access: Access, builtin: Builtin) -> Self {
        let is_depth = format.order.is_depth();
        let (suffix, color) = match format.class() {
            Class::Float if builtin == Builtin::Half => ("h", "float4"),
            Class::Float => ("f", "float4"),
            Class::Int => ("i", "int4"),
            Class::Uint => ("ui", "uint4"),
        };
        let r#type = [image.kernel_type(), if is_depth { "_depth_t" } else { "_t" }].concat();
        Self { r#type, access, suffix, color, is_depth }
    }

    fn named(self, name: String) -> ObjectParameter {
        ObjectParameter { access: Some(self.access), type_name: self.r#type, name }
    }
}

/// What the body sees for one image and sampler.
#[derive(Clone, PartialEq, Hash, Serialize)]
struct Selection {
    axes: usize,
    filtered_axes: usize,
    view: ImageParameter,
    sampler: SamplerSource,
    coords: Coords,
    addressing: Option<Addressing>,
    filter: Option<Filter>,
    #[serde(flatten)]
    own: Option<OwnVariables>,
    /// In a kernel that selects: the names for which `image` and `sampler` stand.
    macros: Vec<(&'static str, String)>,
}

/// What only a test's own template sees.
#[derive(Clone, PartialEq, Hash, Serialize)]
struct OwnVariables {
    image: ImageType,
    order: ChannelOrder,
    r#type: ChannelType,
}

/// What the macros need in order to write a kernel's parameters.
#[derive(Clone, PartialEq, Hash, Serialize)]
struct Interface {
    order: ParameterOrder,
    objects: Vec<String>,
    /// Each expression with the value that it must have.
    spacers: Vec<(&'static str, u8)>,
    selects: bool,
    /// Set if the results go to an image.
    results_width: Option<usize>,
    /// The samplers that the source declares, each with its name.
    declared: Vec<(String, Coords, Addressing, Filter)>,
}

/// The variables of the bundled kernels. Values that do not affect the source are left out or
/// normalized, so that as many cases as possible share one program.
#[derive(Clone, PartialEq, Hash, Serialize)]
pub struct Variables {
    pub op: Op,
    #[serde(flatten)]
    first: Selection,
    selections: Vec<Selection>,
    interface: Interface,
    to: Option<ImageParameter>,
    images: usize,
    lod: Option<&'static str>,
    extensions: Vec<String>,
    queries: Vec<(&'static str, &'static str)>,
    /// Whether the built-ins are called in a unit of their own, and whether this is that unit.
    is_linked: bool,
    pub is_library: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    vars: Option<Arc<serde_json::Map<String, serde_json::Value>>>,
    /// The device's extensions and features, for a test's own template.
    #[serde(skip_serializing_if = "Option::is_none")]
    device_extensions: Option<Vec<String>>,
    #[serde(skip)]
    pub objects: Vec<ObjectParameter>,
}

impl Selection {
    fn of(case: &Case) -> Self {
        let (sampler, coords) = match case.op {
            Op::Read => (case.sampler, case.coords),
            // Only a sampler can take a level of detail.
            Op::Convert if case.mips != Mips::None => (SamplerSource::Program, Coords::Normalized),
            Op::Query if case.subject == Subject::Parameters => {
                (SamplerSource::Argument, Coords::Int)
            }
            _ => (SamplerSource::None, Coords::Int),
        };
        let shows_sampler = case.template.is_some()
            || matches!(sampler, SamplerSource::Kernel | SamplerSource::Program);
        let (image, Format { order, ty, .. }) = (case.image, case.format.like);
        Self {
            axes: image.axes().len(),
            filtered_axes: image.filtered_axes(),
            view: ImageParameter::new(image, case.format.like, case.access, case.builtin),
            sampler,
            coords: if coords == Coords::Normalized && !shows_sampler {
                Coords::Float
            } else {
                coords
            },
            addressing: shows_sampler.then_some(case.addressing),
            filter: shows_sampler.then_some(case.filter),
            own: case.template.as_ref().map(|_| OwnVariables { image, order, r#type: ty }),
            macros: Vec::new(),
        }
    }
}

/// A lone image or sampler has no number.
fn numbered(name: &str, number: usize, count: usize) -> String {
    if count > 1 { format!("{name}{number}") } else { name.into() }
}

impl Variables {
    /// `None` if the case has no kernel.
    pub fn of(case: &Case, device: &Device) -> Option<Self> {
        if !case.has_kernel() || case.skip.is_some() {
            return None;
        }
        let (first, has_mips) = (Selection::of(case), case.mips != Mips::None);
        let mut bindings = case.bindings(device);
        if case.op != Op::Read && first.sampler != SamplerSource::None {
            bindings.samplers.push(SamplerModes { coords: first.coords, ..case.modes() });
        }
        let image_name = |number| numbered("image", number, bindings.images.len());
        let sampler_name = |number| numbered("sampler", number, bindings.samplers.len());
        let selection = |(image, sampler): (usize, Option<usize>)| {
            let narrowed =
                case.narrowed(bindings.images[image], sampler.map(|it| bindings.samplers[it]));
            let names =
                [("image", Some(image_name(image))), ("sampler", sampler.map(sampler_name))];
            let macros = names
                .into_iter()
                .filter_map(|(word, name)| Some((word, name.filter(|it| it != word)?)));
            Selection { macros: macros.collect(), ..Selection::of(&narrowed) }
        };

        let to_access =
            if case.access == Access::ReadWrite { case.access } else { Access::WriteOnly };
        let to = case.to_image().map(|(image, format)| {
            ImageParameter::new(image, format.like, to_access, Builtin::Native)
        });
        let views = bindings.images.iter().map(|(image, format)| {
            ImageParameter::new(*image, format.like, case.access, case.builtin)
        });
        let mut objects =
            Vec::from_iter(zip(views, 0..).map(|(view, number)| view.named(image_name(number))));
        objects.extend(to.clone().map(|view| view.named("destination".into())));
        let mut declared = Vec::new();
        for (number, modes) in bindings.samplers.iter().enumerate() {
            let name = sampler_name(number);
            match first.sampler {
                SamplerSource::Argument => objects.push(ObjectParameter {
                    access: None,
                    type_name: "sampler_t".into(),
                    name,
                }),
                _ => declared.push((name, modes.coords, modes.addressing, modes.filter)),
            }
        }
        let spacers = Spacer::GROUPS
            .concat()
            .into_iter()
            .filter(|_| case.parameters == ParameterOrder::Between);
        let queries =
            KernelQuery::all(case.image, has_mips).into_iter().filter(|_| case.op == Op::Query);
        Some(Self {
            op: case.op,
            selections: match case.selects() {
                true => bindings.pairs().map(selection).collect(),
                false => vec![first.clone()],
            },
            first,
            interface: Interface {
                order: case.parameters,
                objects: objects.iter().map(ToString::to_string).collect(),
                spacers: spacers.filter_map(|it| Some((it.expression()?, it.value()))).collect(),
                selects: case.selects(),
                results_width: (case.results == Results::Image).then_some(RESULTS_WIDTH),
                declared,
            },
            objects,
            to,
            images: bindings.images.len(),
            lod: has_mips.then_some(if case.lod == Lod::Gradient {
                "gradient"
            } else {
                "explicit"
            }),
            extensions: case.enabled_extensions().map(String::from).collect(),
            queries: queries.map(|query| (query.function(), query.component())).collect(),
            is_linked: case.program == Program::Linked,
            is_library: false,
            device_extensions: case.template.as_ref().map(|_| device.extensions.clone()),
            vars: case.template.as_ref().map(|_| case.vars.clone()),
        })
    }
}

/// The name, host value and presence in every OpenCL C of each order, and of each type.
pub fn format_names() -> [Vec<(&'static str, u32, bool)>; 2] {
    [
        ChannelOrder::ALL
            .iter()
            .map(|&order| (order.name(), order.code(), order <= ChannelOrder::Luminance))
            .collect(),
        ChannelType::ALL
            .iter()
            .map(|&ty| (ty.name(), ty.code(), ty <= ChannelType::Float))
            .collect(),
    ]
}
