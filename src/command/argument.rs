//! The arguments of a call. Each has a value for the driver, and prints as a C expression.

use std::borrow::Cow;
use std::fmt;
use std::rc::Rc;

use super::c;
use crate::program::Array;

words! {
    pub enum HandleKind {
        Context, Device, Queue, Buffer, Image, Sampler, Event, Mapping, Source, Program, Kernel,
        Gate, CommandBuffer, OwnKernel, OwnProgram, Platform,
    }
}

/// A variable that holds an OpenCL object, a mapped pointer or a program's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Handle(pub HandleKind, pub usize);

impl Handle {
    pub const CONTEXT: Self = Self(HandleKind::Context, 0);
    pub const PLATFORM: Self = Self(HandleKind::Platform, 0);
    pub const DEVICE: Self = Self(HandleKind::Device, 0);
}

impl HandleKind {
    /// The type of a variable. A reproducer defines `bytes` as a pointer to them.
    pub const fn c_type(self) -> &'static str {
        match self {
            Self::Queue => "cl_command_queue",
            Self::Buffer | Self::Image => "cl_mem",
            Self::Sampler => "cl_sampler",
            Self::Event | Self::Gate => "cl_event",
            Self::Context => "cl_context",
            Self::Program | Self::OwnProgram => "cl_program",
            Self::Kernel | Self::OwnKernel => "cl_kernel",
            Self::Mapping | Self::Source | Self::Device | Self::Platform | Self::CommandBuffer => {
                "bytes"
            }
        }
    }
}

/// Page-aligned host memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(pub usize);

impl Block {
    pub const fn span(self, offset: usize, bytes: usize) -> Span {
        Span { block: self, offset, bytes }
    }
}

/// The bytes of a block that a command may touch. An executor checks that the block has them.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub block: Block,
    pub offset: usize,
    pub bytes: usize,
}

#[derive(Clone)]
pub enum Argument {
    Null,
    /// For a parameter that the device's version of an extension lacks.
    Omitted,
    Number(u64),
    /// A number with its name, such as `CL_RGBA`.
    Named(u64, Cow<'static, str>),
    /// One more than the device's limit of this name, which a reproducer asks its own device for.
    PastLimit(u64, &'static str),
    Text(String),
    Handle(Handle),
    /// The call reads the handle, or sets it if it is the call's own event.
    AddressOf(Handle),
    /// `errcode_ret`.
    Status,
    Host(Span),
    /// A pointer to these numbers.
    Values(Rc<Array>),
    /// A pointer to a structure, or to an array if the C type ends in `[]`.
    Compound(&'static str, Vec<Field>),
    /// The `size_t` that an earlier call stored there, or 0 if it is larger than this or all ones.
    Stored(Span, u64),
    /// The largest divisor of this number that is no larger than the one stored there.
    Divisor(usize, Span),
    /// The callback for `clSetMemObjectDestructorCallback`.
    Destructor,
    /// Its user data, which keeps the block from being reused until the callback.
    DestructorData(Block),
    /// The callback for `clSetEventCallback`. It stores its status where its user data point.
    StoreStatus,
    /// A destructor callback. It stores whether the status after the one that it points to is set.
    StoreOrder,
}

/// A member's name (empty in an array), its size in bytes, and its value.
pub type Field = (&'static str, usize, Argument);

impl Argument {
    pub fn array(
        ty: &'static str,
        bytes: usize,
        items: impl IntoIterator<Item: Into<Self>>,
    ) -> Self {
        Self::Compound(ty, items.into_iter().map(|item| ("", bytes, item.into())).collect())
    }

    pub fn handles(ty: &'static str, handles: impl IntoIterator<Item = Handle>) -> Self {
        Self::array(ty, size_of::<usize>(), handles)
    }

    /// The size of a C type that is as wide as a pointer. Its text suits a machine of any width.
    pub fn size_of(ty: &str) -> Self {
        Self::Named(size_of::<usize>() as u64, format!("sizeof({ty})").into())
    }

    /// If it points to memory that is made for the call: a C expression for that, and its size.
    pub fn temporary(&self) -> Option<(String, String)> {
        match self {
            Self::AddressOf(handle) => {
                let ty = handle.0.c_type();
                Some((format!("({ty}[]){{{handle}}}"), format!("sizeof({ty})")))
            }
            Self::Values(array) => Some((self.to_string(), array.bytes.len().to_string())),
            Self::Compound(ty, items) => Some(match ty.strip_suffix("[]") {
                Some(item) => (self.to_string(), format!("sizeof({item}[{}])", items.len())),
                None => (self.to_string(), format!("sizeof({ty})")),
            }),
            _ => None,
        }
    }

    /// Its value, if that is known before the case runs.
    pub const fn number(&self) -> Option<u64> {
        match *self {
            Self::Number(value) | Self::Named(value, _) => Some(value),
            _ => None,
        }
    }

    pub fn sizes(items: impl IntoIterator<Item: Into<Self>>) -> Self {
        Self::array("size_t[]", size_of::<usize>(), items)
    }
}

macro_rules! into_argument {
    ($($value:ident: $ty:ty => $argument:expr,)*) => {$(
        impl From<$ty> for Argument {
            fn from($value: $ty) -> Self {
                $argument
            }
        }
    )*};
}

into_argument! {
    number: usize => Self::Number(number as u64),
    truth: bool => Self::Named(truth.into(), if truth { "CL_TRUE" } else { "CL_FALSE" }.into()),
    handle: Handle => Self::Handle(handle),
    span: Span => Self::Host(span),
    array: Rc<Array> => Self::Values(array),
    optional: Option<Argument> => optional.unwrap_or(Self::Null),
}

impl fmt::Display for Handle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.1 == 0 { self.0.fmt(f) } else { write!(f, "{}{}", self.0, self.1) }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "host{}", self.block.0)?;
        if self.offset > 0 { write!(f, " + {}", self.offset) } else { Ok(()) }
    }
}

impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Null => f.write_str("NULL"),
            Self::Omitted => Ok(()),
            Self::Number(number) => number.fmt(f),
            Self::Named(_, name) => name.fmt(f),
            Self::PastLimit(_, name) => write!(f, "device_limit({name}) + 1"),
            Self::Text(text) => c::string(text).fmt(f),
            Self::Handle(handle) => handle.fmt(f),
            Self::AddressOf(handle) => write!(f, "&{handle}"),
            Self::Status => f.write_str("&status"),
            Self::Host(span) => span.fmt(f),
            Self::Values(array) => {
                let (element, values) = c::elements(array);
                write!(f, "({}[]){}", c::type_name(element), c::initializer(element, &values))
            }
            Self::Compound(ty, items) if ty.ends_with("[]") => {
                let item = |(_, _, item): &Field| match item {
                    Self::Stored(..) if *ty == "cl_uint[]" => format!("(cl_uint){item}"),
                    _ => item.to_string(),
                };
                write!(f, "({ty}){}", c::braced(items.iter().map(item)))
            }
            Self::Compound(ty, fields) => {
                let set = fields.iter().filter(|it| !matches!(it.2, Self::Null | Self::Number(0)));
                write!(
                    f,
                    "&({ty}){}",
                    c::braced(set.map(|(name, _, it)| format!(".{name} = {it}")))
                )
            }
            Self::Stored(span, most) => write!(f, "stored({span}, {most})"),
            Self::Divisor(of, limit) => write!(f, "largest_divisor({of}, {limit})"),
            Self::Destructor => f.write_str("on_destroyed"),
            Self::StoreStatus => f.write_str("store_status"),
            Self::StoreOrder => f.write_str("store_order"),
            Self::DestructorData(block) => block.span(0, 0).fmt(f),
        }
    }
}
