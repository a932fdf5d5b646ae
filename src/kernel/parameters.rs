//! A kernel's parameters, and their order. The templates and the launch both take it from here.

use std::fmt;

use crate::plan::interface::ParameterOrder;
use crate::plan::value::Access;

/// How many results a row has, where a kernel stores them in an image.
pub const RESULTS_WIDTH: usize = 1024;

/// An image or a sampler as a parameter.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct ObjectParameter {
    /// `None` for a sampler.
    pub access: Option<Access>,
    pub type_name: String,
    pub name: String,
}

impl fmt::Display for ObjectParameter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.access.map_or(Ok(()), |access| write!(f, "{access} "))?;
        write!(f, "{} {}", self.type_name, self.name)
    }
}

/// A parameter that only stands among the images and samplers.
#[derive(Clone, Copy)]
pub enum Spacer {
    Char,
    Global,
    Local,
    Float4,
    Constant,
    Short,
}

impl Spacer {
    /// Those before the first object, the second and the third.
    pub const GROUPS: [&[Self]; 3] =
        [&[Self::Global, Self::Local, Self::Char], &[Self::Float4, Self::Constant], &[Self::Short]];

    /// What it holds or points to.
    pub const fn value(self) -> u8 {
        81 + self as u8
    }

    pub const fn declaration(self) -> &'static str {
        match self {
            Self::Char => "char a_char",
            Self::Global => "global const int *in_global",
            Self::Local => "local int *in_local",
            Self::Float4 => "float4 a_vector",
            Self::Constant => "constant int *in_constant",
            Self::Short => "short a_short",
        }
    }

    /// An expression for its value, unless it has none.
    pub const fn expression(self) -> Option<&'static str> {
        match self {
            Self::Char => Some("a_char"),
            Self::Global => Some("*in_global"),
            Self::Local => None,
            Self::Float4 => Some("a_vector.w"),
            Self::Constant => Some("*in_constant"),
            Self::Short => Some("a_short"),
        }
    }
}

/// Puts the images and samplers among the `others`, of which the first is the grid.
pub fn arranged<T>(
    order: ParameterOrder,
    objects: Vec<T>,
    others: Vec<T>,
    mut spacer: impl FnMut(Spacer) -> T,
) -> Vec<T> {
    let (mut objects, mut others) = (objects.into_iter(), others.into_iter());
    match order {
        ParameterOrder::First => objects.chain(others).collect(),
        ParameterOrder::Last => others.chain(objects.rev()).collect(),
        ParameterOrder::Between => {
            let mut all = Vec::from_iter(others.next());
            for group in Spacer::GROUPS {
                all.extend(group.iter().map(|&it| spacer(it)).chain(objects.next()));
            }
            all.into_iter().chain(objects).chain(others).collect()
        }
    }
}
