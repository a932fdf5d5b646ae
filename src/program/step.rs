//! A step: one thing that a test does, as data.

use std::rc::Rc;

use super::data::{StepData, TexelSpec};
use super::kernel::{Kernel, Launch};
use super::layout::Layout;
use super::object::{Accesses, Object, Place};
use crate::device::FormatCodes;
use crate::plan::value::MemFlag;
use crate::reference::{Color, ImageType, Region, Sampler, Shape, Usage};

/// Later steps have larger IDs. Objects take theirs from the same series.
pub type StepId = usize;

/// An in-order queue. It is created when a step first names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Queue {
    pub number: usize,
    pub is_profiling: bool,
}

pub struct Step {
    pub id: StepId,
    pub action: Action,
    pub queue: Queue,
    /// The steps whose events it waits for.
    pub after: Vec<StepId>,
    /// Whether later steps may come `after` it.
    pub has_event: bool,
    pub is_blocking: bool,
    /// Whether the case is about it. Other steps prepare images, or look for damage.
    pub is_tested: bool,
    /// Whether it is made only to be refused. See [`Action::CheckRefused`].
    pub is_attempt: bool,
}

impl Step {
    /// A step on the first queue that does not block, and waits for no event.
    pub fn new(id: StepId, action: Action) -> Self {
        let (queue, after) = Default::default();
        let [has_event, is_blocking, is_tested, is_attempt] = [false; 4];
        Self { id, action, queue, after, has_event, is_blocking, is_tested, is_attempt }
    }
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "title_case")]
pub enum Action {
    /// Starts the steps for an image of this shape and number of levels. They use no earlier object,
    /// so a case can go on here after a failure.
    Begin(Shape, u32),
    /// An object with a host pointer gets its first texels here, for a place in itself or in the
    /// image that will lie over it.
    Create(Object, Option<(Place, TexelSpec)>),
    Release(Object),
    /// With the ID that later steps know it by.
    CreateSampler(usize, Sampler),
    ReleaseSampler(usize),
    /// Only an attempt may go without texels.
    Upload(Transfer, Option<TexelSpec>),
    Download(Transfer),
    Fill(Place, Color),
    /// From the first place to the second.
    Copy(Place, Place),
    /// The mapping is ready when the step ends, whether or not its call blocks.
    Map(Place, MapMode),
    Unmap(StepId),
    Launch(Launch),
    Query(Query),
    /// Asks for the timestamps of every command since the last such step.
    Timestamps,
    Finish,
    /// Waits for a step's result, and judges it. Texels that were moved are samples only within
    /// the place; the others are judged too, but only confirm that nothing else changed.
    Check(Rc<Step>, Option<Place>),
    /// Judges that one of the attempts since the last such step returned an expected error.
    CheckRefused,
}

/// Texels that move between an object and host memory.
#[derive(Clone, Debug)]
pub struct Transfer {
    pub place: Place,
    pub route: Route,
    pub layout: Layout,
}

impl Transfer {
    /// The object that its call names.
    pub fn object(&self) -> &Object {
        let is_under_image = self.route == Route::Buffer && self.place.format.is_some();
        self.place.parent().filter(|_| is_under_image).unwrap_or(&self.place.object)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// `clEnqueueWriteImage` or `clEnqueueReadImage`.
    Image,
    /// `clEnqueueWriteBuffer` or `clEnqueueReadBuffer`, on a buffer or on the one under an image.
    Buffer,
    /// A copy between the image and a scratch buffer.
    Staging,
    /// The host's own loads or stores, in the mapping that this step made.
    Mapping(StepId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapMode {
    Read,
    Write,
    ReadWrite,
    WriteInvalidate,
}

pub enum Query {
    /// All that the host can ask of an image.
    Image(Object),
    /// Whether the device lists a format.
    Format(ImageType, Usage, FormatCodes),
    /// The device's limits that bear on an image type.
    Limits(ImageType),
}

impl Action {
    pub fn places(&self) -> Accesses {
        let [read, written] = match self {
            Self::Launch(launch) => return launch.places(),
            Self::Create(_, Some((place, _))) | Self::Fill(place, _) => [None, Some(place)],
            Self::Upload(transfer, _) => [None, Some(&transfer.place)],
            Self::Download(transfer) => [Some(&transfer.place), None],
            Self::Copy(from, to) => [Some(from), Some(to)],
            Self::Begin(..)
            | Self::Create(_, None)
            | Self::Release(_)
            | Self::CreateSampler(..)
            | Self::ReleaseSampler(_)
            | Self::Map(..)
            | Self::Unmap(_)
            | Self::Query(_)
            | Self::Timestamps
            | Self::Finish
            | Self::Check(..)
            | Self::CheckRefused => [None, None],
        };
        Accesses { reads: Vec::from_iter(read.cloned()), writes: Vec::from_iter(written.cloned()) }
    }

    /// If it moves an image's rows together with their padding: those bytes of the buffer under it.
    /// Padding that is sent to the device holds canaries.
    pub fn with_padding(&self) -> Option<Place> {
        let (place, layout) = match (self, self.transfer()) {
            (Self::Create(_, Some((place, _))), _) => (place, place.layout),
            (_, Some(Transfer { place, route: Route::Buffer, layout })) => (place, *layout),
            _ => return None,
        };
        let buffer = place.parent().filter(|_| layout.rows.pitches[0] > layout.rows.length)?;
        let size = [layout.bytes(), 1, 1];
        Some(buffer.at(0, Region { origin: [place.rows().0, 0, 0], size }))
    }

    /// Whether it leaves a result that a later step must check. A map's pitches may be checked too.
    pub fn has_result(&self) -> bool {
        match self {
            Self::Download(_) | Self::Query(_) | Self::Timestamps => true,
            Self::Launch(launch) => matches!(launch.kernel, Kernel::Read(_) | Kernel::Query(_)),
            // The canaries around the host's memory.
            Self::Release(object) => object.flags.has(MemFlag::UseHostPtr),
            _ => false,
        }
    }

    pub fn transfer(&self) -> Option<&Transfer> {
        match self {
            Self::Upload(transfer, _) | Self::Download(transfer) => Some(transfer),
            _ => None,
        }
    }

    pub fn generate(&self) -> StepData {
        match self {
            Self::Create(_, Some((place, texels))) => texels.generate(place),
            Self::Upload(transfer, Some(texels)) => texels.generate(&transfer.place),
            Self::Launch(launch) => launch.generate(),
            _ => StepData::default(),
        }
    }
}
