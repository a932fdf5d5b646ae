//! What a query kernel asks. \[C: Built-in Image Query Functions\]

use crate::reference::{Axis, ImageType};

/// One answer of the query kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KernelQuery {
    Length(Axis),
    /// This part of `get_image_dim`.
    Dim(usize),
    Order,
    Type,
    Levels,
}

impl KernelQuery {
    /// The queries that exist for an image, in the order of the kernel's answers.
    pub fn all(image: ImageType, has_mips: bool) -> Vec<Self> {
        let dim_parts = [0, 2, 4][image.filtered_axes() - 1];
        let lengths = image.axes().iter().map(|&axis| Self::Length(axis));
        let format = [Self::Order, Self::Type];
        lengths
            .chain((0..dim_parts).map(Self::Dim))
            .chain(format)
            .chain(has_mips.then_some(Self::Levels))
            .collect()
    }

    /// The name of the built-in, which `query.cl.j2` calls and reports quote.
    pub const fn function(self) -> &'static str {
        match self {
            Self::Length(Axis::Width) => "get_image_width",
            Self::Length(Axis::Height) => "get_image_height",
            Self::Length(Axis::Depth) => "get_image_depth",
            Self::Length(Axis::Layers) => "get_image_array_size",
            Self::Dim(_) => "get_image_dim",
            Self::Order => "get_image_channel_order",
            Self::Type => "get_image_channel_data_type",
            Self::Levels => "get_image_num_mip_levels",
        }
    }

    /// The component to take, if the built-in returns a vector.
    pub const fn component(self) -> &'static str {
        match self {
            Self::Dim(part) => [".x", ".y", ".z", ".w"][part],
            _ => "",
        }
    }
}
