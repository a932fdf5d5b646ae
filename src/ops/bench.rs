//! What every operation works with: the case, its random numbers, the executor and the judge.

use std::array::from_fn;
use std::mem::{replace, take};
use std::rc::Rc;

use super::Setting;
use super::check::{Judge, Rest, timestamps};
use super::command::{
    Argument, Block, Command, CommandError, Direction, DriverError, Executor, Object, Pointer,
    Question, Rows, TIMESTAMPS, Work, WorkGroup,
};
use super::shapes::{self, Turn};
use crate::case::Case;
use crate::device::ErrorCode;
use crate::kernel::{self, Source};
use crate::outcome::{Evidence, Observation};
use crate::plan::value::{Destination, LocalSize, Size};
use crate::reference::{Floats, ImageType, Random, Region, Shape};

/// What a result buffer holds until a kernel writes it, so that a kernel that did nothing fails.
pub const POISON: u32 = 0xDEAD_BEEF;

/// Why an operation ends early. After other failures it goes on: see [`Rest`].
#[derive(Debug)]
pub enum Stop {
    /// A call failed in a case with `expect_error`, or the case cannot start or get host memory.
    Driver(DriverError),
    /// The device turns out to lack something, in these words.
    Unsupported(String),
    /// A failure that the judge has recorded leaves nothing to go on with.
    Judged,
}

pub type Step<T = ()> = Result<T, Stop>;

pub struct Bench<'a> {
    pub case: &'a Case,
    pub setting: &'a Setting,
    pub random: Random,
    pub executor: &'a mut dyn Executor,
    pub judge: Judge<'a>,
    /// Where the next image's ramp starts.
    pub ramp: usize,
    /// Whether this turn's host pointers start on a page.
    pub is_page_aligned: bool,
    source: Option<Rc<Source>>,
    names: usize,
    seeds: Random,
    /// Whether the last command was meant for the driver.
    was_running: bool,
    /// Whether a queued command may still use host memory.
    is_busy: bool,
    /// Blocks to free once it does not.
    retired: Vec<Block>,
    /// The calls whose timestamps are not yet judged.
    events: Vec<&'static str>,
    limited: Option<String>,
}

impl<'a> Bench<'a> {
    pub fn new(
        case: &'a Case,
        setting: &'a Setting,
        executor: &'a mut dyn Executor,
        is_brief: bool,
    ) -> Self {
        Self {
            case,
            setting,
            random: Random::new(setting.seed, &case.id),
            executor,
            judge: Judge::new(case, &setting.device, is_brief),
            ramp: 0,
            is_page_aligned: false,
            source: None,
            names: 0,
            seeds: Random::new(!setting.seed, &case.id),
            was_running: true,
            is_busy: false,
            retired: Vec::new(),
            events: Vec::new(),
            limited: None,
        }
    }

    pub fn conclude(mut self, ending: Step) -> (Observation, Option<Evidence>) {
        let mut lack = None;
        match ending {
            Ok(()) | Err(Stop::Judged) => {}
            Err(Stop::Unsupported(reason)) => lack = Some(reason),
            Err(Stop::Driver(error)) => self.judge.failed_call(error),
        }
        let (observation, evidence) = self.judge.conclude(lack, self.source.as_deref());
        (Observation { limited: self.limited, ..observation }, evidence)
    }

    /// A seed for one command's data, which owes nothing to how much data the others take.
    pub fn seed(&mut self) -> u64 {
        self.seeds.bits()
    }

    /// The images of one repetition.
    pub fn turns(&mut self) -> Vec<Turn> {
        let turns = shapes::turns(self.case, self.setting, &mut self.random);
        if self.case.size == Size::Max {
            self.note_limits(self.case.image, turns.iter().map(|turn| turn.shape).collect());
        }
        if let Some(Destination::Image { image, size: Some(Size::Max), .. }) = self.case.to {
            self.note_limits(image, turns.iter().filter_map(|turn| turn.to).collect());
        }
        turns
    }

    /// Remarks on an axis that none of the `shapes` takes to the device's limit.
    fn note_limits(&mut self, image: ImageType, shapes: Vec<Shape>) {
        let limits = self.setting.device.max_size(image);
        for (position, axis) in image.axes().iter().enumerate() {
            let reached = shapes.iter().fold(0, |longest, shape| shape.size[position].max(longest));
            if reached < limits[position] {
                let ((_, bound), limit) =
                    (shapes::memory_bound(self.case, self.setting), limits[position]);
                self.limited = Some(format!("{bound} allows a {axis} of {reached}, not {limit}"));
            }
        }
    }

    /// The floats that a kernel may be given. Some build options let it assume finite ones.
    pub fn floats(&self) -> Floats {
        let assumes_finite = ["-cl-finite-math-only", "-cl-fast-relaxed-math"];
        let is_finite =
            assumes_finite.iter().any(|option| self.case.build_options.contains(option));
        if is_finite { Floats::Finite } else { Floats::Any }
    }

    pub fn send(&mut self, command: Command) -> Step {
        self.judge.progress.commands += 1;
        // Without the driver, the operation still needs its blocks.
        let is_about_blocks = matches!(command, Command::Allocate { .. } | Command::Free(_));
        let is_running = self.judge.progress.is_running();
        // The skipped commands would have waited for the queue, and released the objects.
        if replace(&mut self.was_running, is_running) && !is_running && !self.executor.abandon() {
            self.judge.progress.skip(Rest::OfCase);
        }
        if !is_running && !is_about_blocks {
            return Ok(());
        }
        match self.executor.execute(&command) {
            Ok(()) => Ok(()),
            Err(CommandError::Unsupported(reason)) => Err(Stop::Unsupported(reason)),
            Err(CommandError::Driver(error))
                if is_about_blocks || !self.case.expect_error.is_empty() =>
            {
                Err(Stop::Driver(error))
            }
            Err(CommandError::Driver(error)) => {
                // Every image needs the same queue, kernel and context.
                let is_lasting = matches!(command, Command::Begin { .. })
                    || error.log.is_some()
                    || ErrorCode::may_lose_context(&error.code.to_string());
                self.judge.failed_call(error);
                self.judge.progress.skip(if is_lasting { Rest::OfCase } else { Rest::OfImage });
                Ok(())
            }
        }
    }

    pub fn enqueue(&mut self, work: Work) -> Step {
        self.send(Command::Enqueue(work))?;
        // The queue is in order, so a blocking read also ends all that came before it.
        match work {
            Work::TransferImage { direction, blocking, .. }
            | Work::TransferBuffer { direction, blocking, .. } => {
                self.is_busy = !blocking || self.is_busy && direction == Direction::In;
            }
            _ => {}
        }
        if self.case.profile {
            self.events.extend(work.calls());
        }
        Ok(())
    }

    /// A name for an object that is about to be created.
    pub fn object(&mut self) -> Object {
        self.names += 1;
        Object(self.names)
    }

    pub fn block(&mut self, bytes: usize) -> Step<Block> {
        self.aligned_block(bytes, 1)
    }

    pub fn aligned_block(&mut self, bytes: usize, alignment: usize) -> Step<Block> {
        self.allocate(bytes, alignment, false)
    }

    fn allocate(&mut self, bytes: usize, alignment: usize, is_staging: bool) -> Step<Block> {
        self.names += 1;
        let block = Block(self.names);
        self.send(Command::Allocate { block, bytes, alignment, is_staging })?;
        Ok(block)
    }

    /// Frees a block once no queued command can use it.
    pub fn retire(&mut self, block: Block) -> Step {
        /// Past this many, waiting is better than holding the memory.
        const MOST_RETIRED: usize = 3;
        self.retired.push(block);
        if !self.is_busy || self.retired.len() > MOST_RETIRED { self.wait() } else { Ok(()) }
    }

    /// Makes host memory safe to look at. After blocking commands it does nothing, so that one
    /// which returned too early is caught.
    pub fn wait(&mut self) -> Step {
        if take(&mut self.is_busy) {
            self.send(Command::Finish)?;
        }
        take(&mut self.retired).into_iter().try_for_each(|block| self.send(Command::Free(block)))
    }

    /// Waits, and judges the timestamps of the commands so far.
    pub fn settle(&mut self) -> Step {
        self.is_busy |= !self.events.is_empty();
        self.wait()?;
        let events = take(&mut self.events);
        if events.is_empty() {
            return Ok(());
        }
        let block = self.block(8 * TIMESTAMPS.len() * events.len())?;
        self.send(Command::Timestamps(block))?;
        self.judge.assess(&timestamps(&events, block, self.executor.bytes(block)));
        self.retire(block)
    }

    /// Asks each question, and returns the block of answers.
    pub fn ask(&mut self, questions: &[Question]) -> Step<Block> {
        let block = self.block(8 * questions.len())?;
        for (index, &question) in questions.iter().enumerate() {
            self.send(Command::Ask { question, answer: Pointer { block, offset: 8 * index } })?;
        }
        Ok(block)
    }

    pub fn scratch(&mut self, bytes: usize) -> Step<Object> {
        let buffer = self.object();
        self.send(Command::CreateScratch { buffer, bytes })?;
        Ok(buffer)
    }

    /// A scratch buffer that holds `bytes`.
    pub fn input(&mut self, bytes: &[u8]) -> Step<Object> {
        let (buffer, block) = (self.scratch(bytes.len())?, self.allocate(bytes.len(), 1, true)?);
        let host = Pointer { block, offset: 0 };
        self.send(Command::Put { at: host, rows: Rows::single(bytes.len()), bytes })?;
        self.enqueue(Work::TransferBuffer {
            direction: Direction::In,
            buffer,
            offset: 0,
            bytes: bytes.len(),
            host,
            blocking: false,
        })?;
        self.retire(block)?;
        Ok(buffer)
    }

    /// A scratch buffer of poison, for a kernel's results.
    pub fn output(&mut self, bytes: usize) -> Step<Object> {
        let buffer = self.scratch(bytes)?;
        self.enqueue(Work::FillBuffer { buffer, bytes, word: POISON })?;
        Ok(buffer)
    }

    /// Reads the start of a scratch buffer, waits for it, and releases it.
    pub fn collect(&mut self, buffer: Object, bytes: usize) -> Step<Block> {
        let block = self.allocate(bytes, 1, true)?;
        self.move_buffer(Direction::Out, buffer, 0, bytes, Pointer { block, offset: 0 })?;
        self.wait()?;
        self.send(Command::Release(buffer))?;
        Ok(block)
    }

    pub fn move_buffer(
        &mut self,
        direction: Direction,
        buffer: Object,
        offset: usize,
        bytes: usize,
        host: Pointer,
    ) -> Step {
        self.enqueue(Work::TransferBuffer {
            direction,
            buffer,
            offset,
            bytes,
            host,
            blocking: self.case.blocking,
        })
    }

    /// Runs the case's kernel once for each cell of `grid`. Its arguments are `objects`, the
    /// grid's size, and `rest`.
    pub fn launch(&mut self, objects: &[Object], grid: Region, rest: &[Argument]) -> Step {
        if self.source.is_none() {
            let source = kernel::source(self.case, Some(&self.setting.device));
            self.source =
                source.expect("the template was rendered before the case was sent").map(Rc::new);
        }
        let source = self.source.clone().expect("an operation that launches has a kernel");
        let limits = &self.setting.device.limits;
        let local = match self.case.local_size {
            LocalSize::Fixed => {
                WorkGroup::AtMost(128.min(limits.work_group).min(limits.work_items[0]))
            }
            LocalSize::Driver => WorkGroup::Any,
            LocalSize::Exact(size) if self.case.expect_error.is_empty() => {
                WorkGroup::IfAllowed(size)
            }
            LocalSize::Exact(size) => WorkGroup::Exactly(size),
        };
        let largest = local.under(usize::MAX).unwrap_or([1; 3]);
        let global = from_fn(|axis| grid.size[axis].next_multiple_of(largest[axis]));
        let [x, y, z] = grid.size;
        let size = Argument::Ints([x, y, z, grid.texels()].map(|length| length as i32));
        let arguments: Vec<_> = objects
            .iter()
            .map(|&object| Argument::Object(object))
            .chain([size])
            .chain(rest.iter().copied())
            .collect();
        self.enqueue(Work::Launch {
            source: &source,
            arguments: &arguments,
            offset: grid.origin,
            global,
            local,
        })
    }
}

/// A grid of `count` work-items in a row.
pub const fn flat_grid(count: usize) -> Region {
    Region { origin: [0; 3], size: [count, 1, 1] }
}
