//! One case, with all that a worker needs to run it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::device::ErrorCode;
use crate::plan::Condition;
use crate::plan::interface::{
    Amount, ArgumentError, Creation, Mix, ParameterOrder, Program, RecordingError, Relaunch,
    Results, Subject, UploadFrom,
};
use crate::plan::sequence::{Features, Sequence};
use crate::plan::value::{
    Access, Builtin, Coords, Data, Destination, Level, LocalSize, Lod, LodClamp, MemFlag, MemFlags,
    Mips, Op, OwnTemplate, Pinned, Pitch, Regions, SamplerSource, Size, TestFormat,
};
use crate::reference::{
    Addressing, ChannelOrder, ChannelType, Filter, Format, ImageType, Limits, Usage,
};

/// Stands in for a format that the reference cannot judge.
pub const ANY_FORMAT: Format = Format::new(ChannelOrder::Rgba, ChannelType::UnormInt8);

/// One value for every axis. An axis that does not apply holds its default, except that a read
/// without a sampler holds what it is equal to: nearest, no addressing, integer coordinates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub id: String,

    pub op: Op,
    pub image: ImageType,
    pub format: TestFormat,
    /// Whether the format has no name, so that an image of it can only be created and queried.
    /// `format.like` is then meaningless.
    pub lacks_model: bool,
    pub size: Size,
    pub mem_flags: MemFlags,
    pub creation: Creation,
    pub pitch: Pitch,
    pub mips: Mips,
    pub level: Level,
    pub data: Data,
    pub profile: bool,
    pub blocking: bool,
    pub upload_from: UploadFrom,
    pub subject: Subject,
    pub access: Access,
    pub builtin: Builtin,
    pub images: Amount,
    pub mix: Mix,
    pub results: Results,
    pub parameters: ParameterOrder,
    pub relaunch: Relaunch,
    pub argument: ArgumentError,
    pub program: Program,
    pub build_options: String,
    pub local_size: LocalSize,
    pub sampler: SamplerSource,
    pub samplers: Amount,
    pub filter: Filter,
    pub addressing: Addressing,
    pub coords: Coords,
    pub jitter: bool,
    pub mip_filter: Filter,
    pub lod: Lod,
    pub lod_clamp: LodClamp,
    pub region: Regions,
    pub recording: RecordingError,
    pub using: Features,
    pub length: usize,
    /// For `op = "sequence"`, unless its steps are generated.
    pub sequence: Option<Arc<Sequence>>,
    /// The steps that a sequence does without.
    pub left_out: Arc<[LeftOut]>,
    /// Set for `copy` and `convert`.
    pub to: Option<Destination>,

    pub pinned: Arc<Pinned>,
    /// The operation must return one of these; empty if it must succeed.
    pub expect_error: Vec<ErrorCode>,
    /// Whether it is a combination that every driver must refuse, which only `expect_error` lets run.
    pub is_illegal: bool,
    pub template: Option<OwnTemplate>,
    pub vars: Arc<serde_json::Map<String, serde_json::Value>>,
    pub requires: Vec<String>,
    /// The test's tolerance, with the overlays' rules merged in.
    pub limits: Limits,
    pub pedantic: bool,
    pub repeat: u32,
    /// In seconds.
    pub timeout: Option<f64>,
    /// Whether the timeout starts anew with each repetition.
    pub times_each_repetition: bool,
    /// The causes that the overlays' rules accept in this case. A rule without one accepts `unexplained`.
    pub known_causes: Vec<String>,
    /// Whether one of those rules has a bound, so that every wrong sample must be measured.
    pub is_bounded: bool,
    /// Whether the rules expect it to crash or hang. That costs a worker with all its programs.
    pub is_known_to_be_fatal: bool,
    /// Set if the case must not run: an overlay's rule skips it, or its format has no name.
    /// `format.like` is then meaningless.
    pub skip: Option<String>,
    /// Replaces the run's seed.
    pub seed: Option<u64>,
    /// After this many seconds it begins no further image or sequence. Only a hunt sets it.
    pub time_slice: Option<f64>,
}

/// Steps that an overlay's rule expects to go wrong, or that a test excludes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeftOut {
    pub conditions: Vec<Condition>,
    /// Empty for any fault.
    pub causes: Vec<String>,
    pub reason: String,
}

impl Case {
    /// Its own template, or those of its steps.
    pub fn templates(&self) -> impl Iterator<Item = &OwnTemplate> {
        let steps = self.sequence.iter().flat_map(|sequence| sequence.all_steps());
        self.template.iter().chain(steps.filter_map(|step| step.template.as_ref()))
    }

    pub fn is_generated(&self) -> bool {
        self.op == Op::Sequence && self.sequence.is_none()
    }

    /// Whether its images are created without an access flag, which makes them `read_write`.
    pub fn has_default_access(&self) -> bool {
        let flags = [MemFlag::ReadOnly, MemFlag::WriteOnly, MemFlag::ReadWrite];
        self.creation == Creation::Defaults && !flags.into_iter().any(|it| self.mem_flags.has(it))
    }

    pub fn has_kernel(&self) -> bool {
        let has_no_need =
            self.lacks_model || !matches!(self.subject, Subject::Image | Subject::Parameters);
        self.op.has_kernel() && !has_no_need
    }

    /// The same, but true of every sequence.
    pub fn may_have_kernel(&self) -> bool {
        self.has_kernel() || self.op == Op::Sequence
    }

    /// Which of the device's format lists covers the case's image (for `convert`, its source).
    pub fn usage(&self) -> Usage {
        match self.access {
            Access::ReadWrite if self.op.has_kernel() => Usage::KernelReadAndWrite,
            _ if self.mem_flags.has(MemFlag::ReadWrite) => Usage::ReadWrite,
            _ if self.mem_flags.has(MemFlag::WriteOnly) => Usage::WriteOnly,
            _ if self.has_default_access() => Usage::ReadWrite,
            Access::WriteOnly if self.op.has_kernel() => Usage::WriteOnly,
            _ => Usage::ReadOnly,
        }
    }

    /// Which of the device's format lists covers the destination image.
    pub fn destination_usage(&self) -> Usage {
        match (self.op, self.usage()) {
            (Op::Convert, Usage::ReadOnly) => Usage::WriteOnly,
            (_, usage) => usage,
        }
    }
}

impl Default for Case {
    fn default() -> Self {
        Self {
            id: String::new(),
            op: Op::Read,
            image: ImageType::D2,
            format: TestFormat { like: ANY_FORMAT, codes: ANY_FORMAT.into() },
            lacks_model: false,
            size: Size::Random,
            mem_flags: MemFlags::default(),
            creation: Creation::Plain,
            pitch: Pitch::Tight,
            mips: Mips::None,
            level: Level::Each,
            data: Data::Random,
            profile: false,
            blocking: true,
            upload_from: UploadFrom::Ordinary,
            subject: Subject::Image,
            access: Access::ReadOnly,
            builtin: Builtin::Native,
            images: Amount::ONE,
            mix: Mix::None,
            results: Results::Buffer,
            parameters: ParameterOrder::First,
            relaunch: Relaunch::None,
            argument: ArgumentError::Right,
            program: Program::Source,
            build_options: String::new(),
            local_size: LocalSize::Fixed,
            sampler: SamplerSource::Argument,
            samplers: Amount::ONE,
            filter: Filter::Nearest,
            addressing: Addressing::ClampToEdge,
            coords: Coords::Float,
            jitter: true,
            mip_filter: Filter::Nearest,
            lod: Lod::Integer,
            lod_clamp: LodClamp::None,
            region: Regions::Random,
            recording: RecordingError::None,
            using: Features::all(),
            length: 40,
            sequence: None,
            left_out: Arc::default(),
            to: None,
            pinned: Arc::default(),
            expect_error: Vec::new(),
            is_illegal: false,
            is_bounded: false,
            is_known_to_be_fatal: false,
            template: None,
            vars: Arc::default(),
            requires: Vec::new(),
            limits: Limits::default(),
            pedantic: false,
            repeat: 1,
            timeout: None,
            times_each_repetition: false,
            known_causes: Vec::new(),
            skip: None,
            seed: None,
            time_slice: None,
        }
    }
}

/// The `PLAN` that a case ID starts with.
pub fn plan_of(id: &str) -> &str {
    id.split_once('.').map_or(id, |(plan, _)| plan)
}

/// The `PLAN.TEST` that a case ID starts with.
pub fn test_of(id: &str) -> &str {
    id.match_indices('.').nth(1).map_or(id, |(dot, _)| &id[..dot])
}
