//! A step: one thing that a test does, as data.

use std::fmt;
use std::rc::Rc;

use super::data::{Array, StepData, TexelSpec};
use super::kernel::{Kernel, Launch};
use super::layout::Layout;
use super::object::{Accesses, MemoryObject, Object, Place};
use crate::device::{ErrorCode, FormatCodes};
use crate::kernel::{ObjectParameter, Source};
use crate::outcome::SequenceCoverage;
use crate::plan::interface::{Creation, RecordingError, UploadFrom};
use crate::plan::sequence::{KernelObject, Sequence, SequenceStep};
use crate::plan::value::MemFlag;
use crate::reference::{Color, ImageType, Region, Sampler, Shape, Usage};

/// Later steps have larger IDs. Objects take theirs from the same series.
pub type StepId = usize;

/// A queue. It is created when a step first names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Queue {
    pub number: usize,
    pub is_profiling: bool,
    pub is_out_of_order: bool,
}

/// Which part of a sequence a step carries out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// Creating the objects, before the first step.
    Start,
    /// The written step at this position and, of a `record`, the recorded one at that.
    Written(usize, Option<usize>),
    /// Reading the objects, after the last step.
    End,
}

/// Steps are numbered from 1, as in IDs.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Start => f.write_str("start"),
            Self::Written(step, None) => write!(f, "{}", step + 1),
            Self::Written(step, Some(recorded)) => write!(f, "{}.{}", step + 1, recorded + 1),
            Self::End => f.write_str("end"),
        }
    }
}

/// One sequence of a case.
pub struct Outline {
    /// Its place among the case's sequences.
    pub number: usize,
    /// With every size and region pinned.
    pub written: Sequence,
    pub steps: Vec<Rc<Step>>,
    pub coverage: SequenceCoverage,
}

impl Outline {
    pub fn written_step(&self, origin: Origin) -> Option<&SequenceStep> {
        let Origin::Written(step, recorded) = origin else { return None };
        let step = self.written.steps.get(step)?;
        recorded.map_or(Some(step), |recorded| step.steps.get(recorded))
    }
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
    /// Whether the driver is known to return from this blocking call too early, so that it orders nothing.
    pub may_return_early: bool,
    /// Whether the case is about it. Other steps prepare images, or look for damage.
    pub is_tested: bool,
    /// Whether it is made only to be refused. See [`Action::CheckRefused`].
    pub is_attempt: bool,
    /// Set in a sequence, where a step makes one command, and nothing waits unless a step does.
    pub origin: Option<Origin>,
    /// Whether a new host thread makes its command.
    pub is_on_new_thread: bool,
    /// Whether its transfer's host memory is a buffer that stays mapped throughout the sequence.
    pub uses_mapped_memory: bool,
    /// The kind of host memory that the driver copies its texels from.
    pub upload_from: UploadFrom,
    /// For an attempt to record its command in a command buffer.
    pub recording: RecordingError,
    /// For a step that begins an image or a sequence in a case with `repeat`: the repetition,
    /// counted from 1.
    pub repetition: Option<u32>,
}

impl Step {
    /// A step on the first queue that does not block, and waits for no event.
    pub fn new(id: StepId, action: Action) -> Self {
        let (queue, after) = Default::default();
        let [has_event, is_blocking, is_tested, is_attempt, is_on_new_thread] = [false; 5];
        Self {
            id,
            action,
            queue,
            after,
            has_event,
            is_blocking,
            is_tested,
            is_attempt,
            origin: None,
            may_return_early: false,
            is_on_new_thread,
            uses_mapped_memory: false,
            upload_from: UploadFrom::Ordinary,
            recording: RecordingError::None,
            repetition: None,
        }
    }

    pub const fn is_in_sequence(&self) -> bool {
        self.origin.is_some()
    }
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "title_case")]
pub enum Action {
    /// Starts the steps for an image of this shape and number of levels. They use no earlier object,
    /// so a case can go on here after a failure.
    Begin(Shape, u32),
    /// The same for a sequence.
    BeginSequence(Rc<Outline>),
    /// Releases the events, kernels, command buffers and scratch buffers that a sequence has left.
    EndSequence,
    /// An object with a host pointer gets its first texels here, for a place in itself or in the
    /// image that will lie over it.
    Create(Object, Option<(Place, TexelSpec)>),
    Release(Object),
    /// With the ID that later steps know it by.
    CreateSampler(usize, Sampler, Creation),
    ReleaseSampler(usize),
    /// Only an attempt may go without texels.
    Upload(Transfer, Option<TexelSpec>),
    Download(Transfer),
    Fill(Place, Color),
    /// With its pattern.
    FillBuffer(Place, Rc<Array>),
    /// From the first place to the second.
    Copy(Place, Place),
    Map(Place, MapMode),
    Unmap(StepId),
    Launch(Launch),
    Query(Query),
    /// Asks for the timestamps of every command since the last such step.
    Timestamps,
    Migrate {
        object: Object,
        to_host: bool,
        discards: bool,
    },
    Flush,
    Finish,
    Marker,
    Barrier,
    /// The host waits for the events of `after`: in `clWaitForEvents`, or for a callback of each.
    Wait {
        by_callback: bool,
    },
    /// Makes a user event.
    Gate,
    /// Flushes every queue, and gives the commands this many microseconds to run.
    Pause(u64),
    Open(StepId),
    ReleaseEvent(StepId),
    /// Makes a command buffer of these steps.
    Record(Vec<Rc<Step>>),
    Replay(Rc<Step>),
    /// Releases the command buffer that this step recorded.
    ReleaseCommandBuffer(StepId),
    /// Waits for a step's result, and judges it. Texels that were moved are samples only within
    /// the place; the others are judged too, but only confirm that nothing else changed.
    Check(Rc<Step>, Option<Place>),
    /// Judges that one of the attempts since the last such step returned one of these errors.
    CheckRefused(Vec<ErrorCode>),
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
    pub fn object(&self) -> &MemoryObject {
        let is_under_image = self.route == Route::Buffer && self.place.format.is_some();
        self.place.parent().filter(|_| is_under_image).map_or(self.place.named(), |buffer| buffer)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// `clEnqueueWriteImage` or `clEnqueueReadImage`.
    Image,
    /// `clEnqueueWriteBuffer` or `clEnqueueReadBuffer`, on a buffer or on the one under an image.
    Buffer,
    /// `clEnqueueWriteBufferRect` or `clEnqueueReadBufferRect`.
    Rectangle,
    /// A kernel that copies between a buffer and a scratch buffer.
    Kernel(KernelObject),
    /// A copy between the object and a scratch buffer.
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
    /// All that the host can ask of a buffer or an image.
    Object {
        object: Object,
        /// Whether the handle of the object that it is over is still valid.
        has_parent: bool,
        /// How many mappings it has, if no queued command may change that.
        mappings: Option<usize>,
    },
    /// Those of the questions whose answers do not depend on the size of a texel.
    WithoutModel(Object),
    /// Of the sampler with this ID, which was created in this way.
    Sampler(usize, Sampler, Creation),
    /// How a kernel describes the parameters at these indices.
    Parameters(Rc<Source>, Vec<(usize, ObjectParameter)>),
    /// The reference count of a new context, before and after it has had this image and a sampler.
    ContextReferences(Object),
    /// The order in which the destructor callbacks of such an image are called.
    Destructors(Object),
    /// Whether the device's extensions, limits and lists of formats agree.
    Features,
    /// The status of a step's event, and whether it is complete if that is certain.
    Event { of: StepId, is_complete: Option<bool> },
    /// Whether the device lists a format.
    Format(ImageType, Usage, FormatCodes),
    /// The device's limits that bear on an image type.
    Limits(ImageType),
}

impl Action {
    pub fn places(&self) -> Accesses {
        let [read, written] = match self {
            Self::Launch(launch) => return launch.places(),
            Self::Migrate { object, .. } => {
                let writes = (0..object.levels()).map(|level| object.whole(level)).collect();
                return Accesses { reads: Vec::new(), writes };
            }
            Self::Replay(record) => {
                let each = record.action.recorded().iter().map(|step| step.action.places());
                let (reads, writes): (Vec<_>, Vec<_>) =
                    each.map(|it| (it.reads, it.writes)).unzip();
                return Accesses { reads: reads.concat(), writes: writes.concat() };
            }
            Self::Create(_, Some((place, _)))
            | Self::Fill(place, _)
            | Self::FillBuffer(place, _) => [None, Some(place)],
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
            | Self::BeginSequence(_)
            | Self::EndSequence
            | Self::Flush
            | Self::Finish
            | Self::Marker
            | Self::Barrier
            | Self::Wait { .. }
            | Self::Gate
            | Self::Pause(_)
            | Self::Open(_)
            | Self::ReleaseEvent(_)
            | Self::Record(_)
            | Self::ReleaseCommandBuffer(_)
            | Self::Check(..)
            | Self::CheckRefused(_) => [None, None],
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
            Self::Wait { by_callback } => *by_callback,
            Self::Launch(launch) => !matches!(launch.kernel, Kernel::Write(_) | Kernel::Convert(_)),
            // The canaries around the host's memory.
            Self::Release(object) => object.flags.has(MemFlag::UseHostPtr),
            _ => false,
        }
    }

    /// Whether it launches a kernel, whose arguments are the objects of its places.
    pub fn has_kernel(&self) -> bool {
        matches!(self, Self::Launch(_))
            || self.transfer().is_some_and(|it| matches!(it.route, Route::Kernel(_)))
    }

    /// The steps of a `Record`.
    pub fn recorded(&self) -> &[Rc<Step>] {
        if let Self::Record(steps) = self { steps } else { &[] }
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
            Self::FillBuffer(_, pattern) => {
                StepData { arrays: vec![Rc::clone(pattern)], ..StepData::default() }
            }
            _ => StepData::default(),
        }
    }
}
