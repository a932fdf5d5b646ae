//! What a template sees. `docs/templates.md` describes each variable.

use std::sync::Arc;

use serde::Serialize;

use super::KernelQuery;
use crate::case::Case;
use crate::plan::value::{Access, Builtin, Coords, Destination, Lod, Mips, Op, SamplerSource};
use crate::reference::{Addressing, ChannelOrder, ChannelType, Class, Filter, Format, ImageType};

/// An image as a kernel parameter.
#[derive(Hash, Serialize)]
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
}

/// The variables of the bundled kernels. Values that do not affect the source are left out or
/// normalized, so that as many cases as possible share one program.
#[derive(Hash, Serialize)]
pub struct Variables {
    pub op: Op,
    axes: usize,
    filtered_axes: usize,
    view: ImageParameter,
    to: Option<ImageParameter>,
    images: usize,
    sampler: SamplerSource,
    coords: Coords,
    addressing: Option<Addressing>,
    filter: Option<Filter>,
    lod: Option<&'static str>,
    extensions: Vec<String>,
    queries: Vec<(&'static str, &'static str)>,
    #[serde(flatten)]
    own: Option<OwnVariables>,
}

/// What only a test's own template sees.
#[derive(Hash, Serialize)]
struct OwnVariables {
    image: ImageType,
    order: ChannelOrder,
    r#type: ChannelType,
    vars: Arc<serde_json::Map<String, serde_json::Value>>,
}

impl Variables {
    /// `None` if the case has no kernel.
    pub fn of(case: &Case) -> Option<Self> {
        if !case.op.has_kernel() || case.skip.is_some() {
            return None;
        }
        let (format, has_mips) = (case.format.like, case.mips != Mips::None);
        let to = match case.to {
            Some(Destination::Image { image, format, .. }) => Some((image, format.like)),
            _ => None,
        };
        let (sampler, coords) = match case.op {
            Op::Read => (case.sampler, case.coords),
            // Only a sampler can take a level of detail.
            Op::Convert if has_mips => (SamplerSource::Program, Coords::Normalized),
            _ => (SamplerSource::None, Coords::Int),
        };
        let shows_sampler = case.template.is_some()
            || matches!(sampler, SamplerSource::Kernel | SamplerSource::Program);
        let to_access =
            if case.access == Access::ReadWrite { case.access } else { Access::WriteOnly };
        let queries =
            KernelQuery::all(case.image, has_mips).into_iter().filter(|_| case.op == Op::Query);
        Some(Self {
            op: case.op,
            axes: case.image.axes().len(),
            filtered_axes: case.image.filtered_axes(),
            view: ImageParameter::new(case.image, format, case.access, case.builtin),
            to: to.map(|(image, format)| {
                ImageParameter::new(image, format, to_access, Builtin::Native)
            }),
            images: case.images,
            sampler,
            coords: if coords == Coords::Normalized && !shows_sampler {
                Coords::Float
            } else {
                coords
            },
            addressing: shows_sampler.then_some(case.addressing),
            filter: shows_sampler.then_some(case.filter),
            lod: has_mips.then_some(if case.lod == Lod::Gradient {
                "gradient"
            } else {
                "explicit"
            }),
            extensions: case.enabled_extensions().map(String::from).collect(),
            queries: queries.map(|query| (query.function(), query.component())).collect(),
            own: case.template.as_ref().map(|_| OwnVariables {
                image: case.image,
                order: format.order,
                r#type: format.ty,
                vars: case.vars.clone(),
            }),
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
