//! The statements of `main`: each command as the calls that `opencl` makes for it.
//!
//! Left out are the answers that nothing looks at, and the cleaning up, unless that may be what
//! goes wrong.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem::take;

use super::array::Element;
use super::survey::{Role, Survey};
use super::{MOST_BYTES, c, constants};
use crate::case::Case;
use crate::device::Device;
use crate::kernel::Source;
use crate::ops::command::{Block, Command, Object, Pointer, Rows};
use crate::outcome::Sign;
use crate::plan::value::{Coords, Op};
use crate::reference::{Class, Format};
use crate::shrink::FailingCase;

pub struct Script<'a> {
    pub(super) case: &'a Case,
    pub(super) survey: &'a Survey,
    pub(super) device: &'a Device,
    pub(super) sign: Option<&'a Sign>,
    /// The call that must succeed, if the fault is that it does not.
    pub(super) tested_call: Option<&'a str>,
    pub source: Option<Source>,
    /// The number of the command in hand, counted from 1.
    pub(super) position: usize,
    /// The format of the newest image.
    pub(super) format: Format,
    names: HashMap<usize, String>,
    stems: HashMap<String, usize>,
    painted: HashSet<Block>,
    text: String,
    /// Statements that wait for the call which they prepare.
    paragraph: String,
    is_too_large: bool,
}

impl<'a> Script<'a> {
    pub fn new(trial: &'a FailingCase, device: &'a Device, survey: &'a Survey) -> Self {
        let sign = trial.evidence.probe.as_ref().map(|probe| &probe.sign);
        let failure = trial.observation.failure.as_ref().filter(|_| sign == Some(&Sign::Succeeds));
        Self {
            case: &trial.case,
            survey,
            device,
            sign,
            tested_call: failure.map(|failure| failure.coordinate.as_str()),
            source: None,
            position: 0,
            format: trial.case.format.like,
            names: HashMap::new(),
            stems: HashMap::new(),
            painted: HashSet::new(),
            text: String::new(),
            paragraph: String::new(),
            is_too_large: false,
        }
    }

    /// `None` if the statements are too large.
    pub fn finish(&mut self) -> Option<String> {
        let mut text = take(&mut self.text) + &self.paragraph;
        // The commands may end before they use what they have made.
        let mut uses = HashMap::<&str, usize>::new();
        let code = text.lines().filter(|line| !line.trim_start().starts_with("/*"));
        let words = code.flat_map(|line| line.split(|it: char| !it.is_alphanumeric() && it != '_'));
        words.for_each(|word| *uses.entry(word).or_default() += 1);
        let unused = self.names.values().filter(|name| uses.get(name.as_str()) == Some(&1));
        let unused =
            BTreeSet::from_iter(unused.map(|name| c::statement(&format!("(void){name};"))));
        text.extend(unused);
        (!self.is_too_large).then_some(text)
    }

    pub fn add(&mut self, command: &Command) {
        self.position += 1;
        self.is_too_large |= self.text.len() > MOST_BYTES;
        match *command {
            _ if self.is_too_large => {}
            Command::Begin { .. } | Command::Free(_) => {}
            Command::Allocate { block, .. } if self.survey.is_array(block) => {}
            Command::Allocate { block, bytes, alignment, .. } => {
                let byte = self.survey.paints.get(&block);
                let name = self.name(block.0, if byte.is_some() { "host" } else { "output" });
                let byte = byte.map_or("0".into(), |byte| format!("{byte:#04X}"));
                self.line(format!("cl_uchar *{name} = host_memory({bytes}, {alignment}, {byte});"));
            }
            Command::Paint { block, .. } if self.painted.insert(block) => {}
            Command::Paint { block, byte } => {
                let (name, bytes) = (&self.names[&block.0], self.survey.lengths[&block]);
                self.follow(format!(
                    "memset({name}, {byte:#04X}, {bytes}); /* The driver is done with it. */"
                ));
            }
            Command::Put { at, rows, bytes } => self.put(at, rows, bytes),
            Command::CreateBuffer { buffer, flags, bytes, host } => {
                let (name, host) = (self.name(buffer.0, "buffer"), self.optional(host));
                let arguments = format!("{}, {bytes}, {host}", constants::flags(flags));
                self.create("cl_mem", &name, "clCreateBuffer", &arguments);
            }
            Command::CreateScratch { buffer, bytes } => {
                let role = self.survey.roles.get(&buffer).map_or("staging", |role| role.name());
                let name = self.name(buffer.0, &format!("{role}_buffer"));
                self.blame();
                self.line(format!("cl_mem {name} = plain_buffer({bytes});"));
            }
            Command::CreateImage { image, ref spec } => self.create_image(image, spec),
            Command::CreateSampler { object, ref sampler } => self.create_sampler(object, sampler),
            Command::Release(object) if self.may_be_at_fault() => {
                let name = self.object(object);
                let kind = if name.starts_with("sampler") { "Sampler" } else { "MemObject" };
                self.follow(format!("CHECK(clRelease{kind}({name}));"));
            }
            Command::Release(_) => {}
            Command::Enqueue(ref work) => self.enqueue(work),
            Command::Finish => self.follow("CHECK(clFinish(queue));".into()),
            Command::Ask { question, answer } => self.ask(question, answer),
            Command::Timestamps(block) => {
                self.blame();
                self.line(format!("get_timestamps((cl_ulong *){});", self.names[&block.0]));
                self.close("Get five timestamps for each command so far");
            }
        }
    }

    /// Whether the command in hand may be the one that crashes, hangs or returns an error.
    pub(super) fn may_be_at_fault(&self) -> bool {
        self.sign.is_none() || self.is_tested()
    }

    fn is_tested(&self) -> bool {
        self.tested_call.is_some() && self.position == self.survey.commands
    }

    /// Comes before the calls of each command.
    pub(super) fn blame(&mut self) {
        if self.is_tested() {
            self.line("on_error = BUG;".into());
        }
    }

    pub(super) fn line(&mut self, statement: String) {
        self.paragraph += &c::statement(&statement);
    }

    /// Adds a statement that belongs with the call before it.
    fn follow(&mut self, statement: String) {
        let is_next = self.paragraph.is_empty();
        self.blame();
        self.line(statement);
        if is_next {
            self.text += &take(&mut self.paragraph);
        }
    }

    /// Ends a paragraph, and gives it its comment.
    pub(super) fn close(&mut self, comment: &str) {
        self.text += &format!("\n    /* {comment}. */\n{}", take(&mut self.paragraph));
    }

    pub(super) fn fresh(&mut self, stem: &str) -> String {
        let count = self.stems.entry(stem.into()).and_modify(|count| *count += 1).or_insert(1);
        if *count == 1 { stem.into() } else { format!("{stem}{count}") }
    }

    /// Names a block or an object, which share one series of numbers.
    pub(super) fn name(&mut self, number: usize, stem: &str) -> String {
        let name = self.fresh(stem);
        self.names.insert(number, name.clone());
        name
    }

    pub(super) fn object(&self, object: Object) -> String {
        self.names[&object.0].clone()
    }

    pub fn pointer(&self, Pointer { block, offset }: Pointer) -> String {
        let name = &self.names[&block.0];
        if offset == 0 { name.clone() } else { format!("{name} + {offset}") }
    }

    pub(super) fn optional(&self, pointer: Option<Pointer>) -> String {
        pointer.map_or("NULL".into(), |pointer| self.pointer(pointer))
    }

    fn put(&mut self, at: Pointer, rows: Rows, bytes: &[u8]) {
        let role = self.survey.role(at.block);
        let has_floats = self.case.op == Op::Read && self.case.coords != Coords::Int
            || self.case.op == Op::Convert && self.has_mips();
        let element = match role {
            Some(Role::Coords) => Element::word(if has_floats { Class::Float } else { Class::Int }),
            Some(_) => Element::word(self.format.class()),
            None => Element::of(self.format),
        };
        let name = self.fresh(role.map_or("texels", Role::name));
        let lines = element.define(&name, bytes, MOST_BYTES / 4);
        self.is_too_large |= lines.is_none();
        lines.into_iter().flatten().for_each(|line| self.line(line));

        let Rows { length, counts: [count, slices], pitches: [row, slice] } = rows;
        if self.survey.is_array(at.block) {
            self.names.insert(at.block.0, name);
        } else if rows.starts().last() == bytes.len().checked_sub(length) {
            self.line(format!("memcpy({}, {name}, {});", self.pointer(at), bytes.len()));
        } else {
            let (to, tight) = (self.pointer(at), length * count);
            self.line(format!(
                "copy_rows({to}, {row}, {slice}, {name}, {length}, {tight}, {length}, {count}, {slices});"
            ));
        }
    }
}
