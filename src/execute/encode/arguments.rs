//! The values that `clSetKernelArg` is given, rightly or wrongly.

use std::rc::Rc;

use super::encoder::Encoder;
use crate::command::constants::SIZE;
use crate::command::{Argument, Handle};
use crate::kernel::{Spacer, arranged};
use crate::plan::interface::ArgumentError;
use crate::program::{Array, Element, KernelArguments};
use crate::reference::Class;

/// The size of a spacer in local memory.
const LOCAL_BYTES: usize = 64;

/// An argument's size and value.
pub struct ArgumentValue(pub Argument, pub Argument);

impl From<Handle> for ArgumentValue {
    fn from(handle: Handle) -> Self {
        Self(Argument::size_of(handle.0.c_type()), Argument::AddressOf(handle))
    }
}

impl From<Rc<Array>> for ArgumentValue {
    fn from(array: Rc<Array>) -> Self {
        Self(array.bytes.len().into(), array.into())
    }
}

impl Encoder<'_> {
    /// All of a launch's arguments in their order, with `None` for one that is left unset. The `others`
    /// are the grid, the buffers and the scalars. The buffers of spacers are added to `scratch`.
    pub fn all_arguments(
        &mut self,
        arguments: &KernelArguments,
        others: Vec<ArgumentValue>,
        scratch: &mut Vec<(Handle, usize)>,
    ) -> Vec<Option<ArgumentValue>> {
        let handles = Vec::from_iter(arguments.ids().map(|id| self.resources.handles[&id]));
        let mut objects = Vec::from_iter(handles.iter().map(|&handle| Some(handle.into())));
        let mut others = Vec::from_iter(others.into_iter().map(Some));
        let at = if arguments.error.is_of_sampler() { arguments.images.len() } else { 0 };
        let ty = if at == 0 { "cl_mem[]" } else { "cl_sampler[]" };
        let size = || Argument::size_of(ty.trim_end_matches("[]"));
        let sized = |bytes: usize, change: &str| {
            let bytes = Argument::Named(bytes as u64, format!("{} {change}", size()).into());
            Some(ArgumentValue(bytes, Argument::handles(ty, [handles[at]; 2])))
        };
        use ArgumentError::*;
        match arguments.error {
            Right => {}
            ImageForBuffer => others[1] = Some(handles[0].into()),
            BufferForImage | OtherImageType => {
                objects[0] =
                    arguments.substitute.as_ref().map(|it| self.resources.handles[&it.id].into());
            }
            NullImage | NullSampler => {
                objects[at] =
                    Some(ArgumentValue(size(), Argument::array(ty, SIZE, [Argument::Null])));
            }
            NoImageValue | NoSamplerValue => {
                objects[at] = Some(ArgumentValue(size(), Argument::Null))
            }
            ShortImage | ShortSampler => objects[at] = sized(SIZE / 2, "/ 2"),
            LongImage | LongSampler => objects[at] = sized(SIZE * 2, "* 2"),
            UnsetImage | UnsetSampler => objects[at] = None,
        }
        arranged(arguments.order, objects, others, |spacer| Some(self.spacer(spacer, scratch)))
    }

    fn spacer(&mut self, spacer: Spacer, scratch: &mut Vec<(Handle, usize)>) -> ArgumentValue {
        let (value, integer) = (spacer.value(), |bytes| Element { bytes, class: Some(Class::Int) });
        match spacer {
            Spacer::Char => Array::new("", integer(1), vec![value]).into(),
            Spacer::Short => Array::new("", integer(2), vec![u16::from(value)]).into(),
            Spacer::Float4 => Array::words(Class::Float, &[f32::from(value); 4]).into(),
            Spacer::Local => ArgumentValue(LOCAL_BYTES.into(), Argument::Null),
            Spacer::Global | Spacer::Constant => {
                let buffer = self.input(&Array::new("spacer", integer(4), vec![u32::from(value)]));
                scratch.push(buffer);
                buffer.0.into()
            }
        }
    }
}
