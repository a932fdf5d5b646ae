//! The statements of `main`: a paragraph for each step, with a statement for each of its commands.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use serde::Serialize;

use super::{array, text};
use crate::command::{Call, Command, Handle, HandleKind, c, constants};
use crate::program::{Action, MemoryObject, Rows, Step};

/// A program is not printed past this many bytes of calls and data.
pub const MOST_BYTES: usize = 8 << 20;

#[derive(Default, Serialize)]
pub struct Script {
    statements: Vec<Statement>,
    /// Where the statements of the last command start.
    last_command: usize,
    /// The number of the last attempt that was printed. Only its status is in question.
    last_attempt: Option<usize>,
    /// The variables of each type.
    variables: BTreeMap<&'static str, BTreeSet<String>>,
    /// The lines of each kernel's source, by its variable.
    sources: BTreeMap<String, Vec<String>>,
    /// The arguments of `is_listed` for each image, and the most that each limit must allow.
    formats: BTreeSet<String>,
    lengths: BTreeMap<&'static str, usize>,
    attempts: usize,
    pub bytes: usize,
}

#[derive(Default, Serialize)]
struct Statement {
    /// It holds the user's text only as string literals.
    text: String,
    /// The function whose status it leaves in `status`.
    function: Option<&'static str>,
    attempt: Option<usize>,
}

impl Script {
    pub fn add(&mut self, step: &Step, commands: &[Command]) {
        match &step.action {
            Action::CheckRefused => self.attempts += 1,
            Action::Create(image, _) => self.require(image),
            _ => {}
        }
        let printed = commands.iter().filter(|command| !matches!(command, Command::Free(_)));
        for (index, command) in printed.enumerate() {
            if index == 0 {
                let text = format!("\n    /* {}. */\n", <&str>::from(&step.action));
                self.statements.push(Statement { text, ..Statement::default() });
            }
            self.last_command = self.statements.len();
            self.command(command);
            if step.is_attempt && command.may_be_refused() {
                self.last_attempt = Some(self.attempts);
                self.statements[self.last_command..]
                    .iter_mut()
                    .for_each(|it| it.attempt = self.last_attempt);
            }
        }
    }

    fn require(&mut self, image: &MemoryObject) {
        let Some((format, usage)) = image.format else { return };
        let kind = image.shape.image;
        let list =
            [constants::usage(usage), constants::image_type(kind), constants::format(format)];
        self.formats.insert(c::list(list));
        for (&axis, length) in kind.axes().iter().zip(image.shape.size) {
            let most = self.lengths.entry(constants::limit(kind, axis).name).or_default();
            *most = length.max(*most);
        }
    }

    fn command(&mut self, command: &Command) {
        let side = |start: &dyn Display, [row, slice]: [&dyn Display; 2]| {
            format!("{start}, {row}, {slice}")
        };
        let copy_rows = |to: String, from: String, Rows { length, counts: [rows, slices], .. }| {
            format!("copy_rows({to}, {from}, {length}, {rows}, {slices});")
        };
        let statement = match command {
            Command::Call(call) | Command::Prepare { call, .. } => return self.call(call),
            Command::Build(build) => {
                let lines = build.source.text.split_inclusive('\n').map(c::string).collect();
                self.sources.insert(build.handles()[0].to_string(), lines);
                return build.calls().iter().for_each(|call| self.call(call));
            }
            Command::RequireWorkGroup { limit, size } => {
                format!("require(*(size_t *)({limit}) >= {size}, \"room for the work-group\");")
            }
            Command::Allocate { block, bytes, alignment, .. } => {
                let name = block.span(0, 0).to_string();
                self.variables.entry("bytes").or_default().insert(name.clone());
                format!("{name} = host_memory({bytes}, {alignment});")
            }
            Command::Free(_) => unreachable!("a reproducer frees nothing"),
            Command::Set(span, byte) => format!("memset({span}, {byte:#04X}, {});", span.bytes),
            Command::Put(span, rows, values) => {
                let name = format!("{}{}", values.name, span.block.0);
                let lines = array::define(values, &name, MOST_BYTES / 4);
                self.bytes += if lines.is_none() { MOST_BYTES } else { 0 };
                lines.into_iter().flatten().for_each(|line| self.push(&line, None));
                let Rows { length, counts: [count, _], pitches: [row, slice] } = rows;
                let (to, from) =
                    (side(span, [row, slice]), side(&name, [length, &(length * count)]));
                match rows.starts().last() == values.bytes.len().checked_sub(*length) {
                    true => format!("memcpy({span}, {name}, {});", values.bytes.len()),
                    false => copy_rows(to, from, *rows),
                }
            }
            Command::CopyMapped { host, rows, mapping, pitches: [row, slice], is_write } => {
                let host = side(host, [&rows.pitches[0], &rows.pitches[1]]);
                let mapping = side(mapping, [row, slice]);
                let [to, from] = if *is_write { [mapping, host] } else { [host, mapping] };
                copy_rows(to, from, *rows)
            }
            Command::Distance { to, mapping, from } => {
                format!("*(cl_long *)({to}) = {mapping} - ({from});")
            }
            Command::Contains { to, words, count, value } => {
                format!("*(cl_ulong *)({to}) = contains({words}, {count}, (cl_ulong){value});")
            }
        };
        self.push(&statement, None);
    }

    fn call(&mut self, call: &Call) {
        for handle in call.creates.into_iter().chain(call.event()) {
            self.variables.entry(type_of(handle)).or_default().insert(handle.to_string());
        }
        let target = call.creates.map_or("status".into(), |handle| handle.to_string());
        let mut statement = format!("{target} = {call};");
        if let Some(program) = call.get("program").filter(|_| call.get("options").is_some()) {
            statement +=
                &format!("\n    if (status != CL_SUCCESS)\n        print_build_log({program});");
        }
        self.push(&statement, Some(call.function.name));
    }

    fn push(&mut self, statement: &str, function: Option<&'static str>) {
        self.bytes += statement.len();
        let text = text::statement(statement);
        self.statements.push(Statement { text, function, attempt: None });
    }
}

const fn type_of(handle: Handle) -> &'static str {
    match handle.0 {
        HandleKind::Queue => "cl_command_queue",
        HandleKind::Buffer | HandleKind::Image => "cl_mem",
        HandleKind::Sampler => "cl_sampler",
        HandleKind::Event => "cl_event",
        HandleKind::Program => "cl_program",
        HandleKind::Kernel => "cl_kernel",
        HandleKind::Mapping | HandleKind::Source | HandleKind::Context | HandleKind::Device => {
            "bytes"
        }
    }
}
