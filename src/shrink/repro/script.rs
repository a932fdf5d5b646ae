//! The statements of `reproduce`: a paragraph for each step, with a statement for each of its commands.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::rc::Rc;

use serde::Serialize;

use super::{array, text};
use crate::command::{Argument, Block, Call, Command, c, constants};
use crate::program::{Action, MemoryObject, Outline, Query, Rows, Step};

/// A program is not printed past this many bytes of calls and data.
pub const MOST_BYTES: usize = 8 << 20;

/// MSVC joins string literals up to this many bytes.
const LONGEST_STRING: usize = 65_000;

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
    /// The same for sources that are too long for one string.
    long_sources: BTreeMap<String, Vec<String>>,
    /// The arguments of `is_listed` for each image, and the most that each limit must allow.
    formats: BTreeSet<String>,
    lengths: BTreeMap<&'static str, usize>,
    attempts: usize,
    needs_spirv: bool,
    /// For a sequence that runs to its end: how often.
    pub rounds: Option<u32>,
    /// How many commands are left up to the one after which the fault shows.
    pub commands_to_probe: Option<usize>,
    /// The first and the last statement of that command.
    probed: Option<[usize; 2]>,
    /// The parameters of each extension's function, by its name.
    functions: BTreeMap<&'static str, String>,
    /// The statement of each call that a new thread makes.
    threads: Vec<String>,
    /// What the calls need, beyond the case's axes.
    #[serde(skip)]
    pub extensions: BTreeSet<String>,
    /// The blocks in which the driver stores a `size_t`.
    #[serde(skip)]
    pub blocks_with_sizes: BTreeSet<usize>,
    #[serde(skip)]
    outline: Option<Rc<Outline>>,
    pub bytes: usize,
}

#[derive(Default, Serialize)]
struct Statement {
    /// It holds the user's text only as string literals.
    text: String,
    /// The function whose status it leaves in `status`.
    function: Option<&'static str>,
    attempt: Option<usize>,
    /// Whether the case goes on after its error.
    is_question: bool,
}

impl Script {
    pub fn add(&mut self, step: &Step, commands: &[Command]) {
        match &step.action {
            Action::CheckRefused(_) => self.attempts += 1,
            Action::BeginSequence(outline) => self.outline = Some(Rc::clone(outline)),
            Action::Create(image, _)
            | Action::Query(Query::ContextReferences(image) | Query::Destructors(image)) => {
                self.require(image)
            }
            _ => {}
        }
        let mut heading = Some(self.heading(step));
        for command in commands {
            if !matches!(command, Command::Free(_) | Command::Transferred(_)) {
                self.statements
                    .extend(heading.take().map(|text| Statement { text, ..Statement::default() }));
                self.last_command = self.statements.len();
                self.command(command);
            }
            if let (Action::Query(_), Command::Call(call), Some(last)) =
                (&step.action, command, self.statements.last_mut())
            {
                last.is_question = call.question().is_some();
            }
            if step.is_attempt && command.may_be_refused() {
                // In a whole sequence, no attempt's status is in question.
                self.last_attempt = self.rounds.is_none().then_some(self.attempts);
                self.statements[self.last_command..]
                    .iter_mut()
                    .for_each(|it| it.attempt = Some(self.attempts));
            }
            self.commands_to_probe = self.commands_to_probe.and_then(|left| left.checked_sub(1));
            if self.commands_to_probe == Some(0) {
                self.probed = Some([self.last_command, self.statements.len() - 1]);
            }
        }
    }

    fn heading(&self, step: &Step) -> String {
        let written = step
            .origin
            .zip(self.outline.as_ref())
            .and_then(|(origin, it)| Some((origin, it.written_step(origin)?)));
        let what = <&str>::from(&step.action);
        match (written, step.origin) {
            (Some((origin, written)), _) => {
                format!("\n    /* Step {origin} ({}): {}. */\n", written.kind, what.to_lowercase())
            }
            (None, Some(origin)) => {
                format!("\n    /* At the {origin}: {}. */\n", what.to_lowercase())
            }
            (None, None) => format!("\n    /* {what}. */\n"),
        }
    }

    pub fn has_extension_functions(&self) -> bool {
        !self.functions.is_empty()
    }

    fn require(&mut self, image: &MemoryObject) {
        let Some((format, usage)) = image.format else { return };
        let kind = image.shape.image;
        if self.outline.is_some() && image.mip_levels > 0 {
            self.extensions.insert("cl_khr_mipmap_image".into());
        }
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
            Command::Call(call) => return self.call(call, false),
            Command::Prepare { call, is_reusable } => return self.call(call, *is_reusable),
            Command::Build(build) => {
                self.needs_spirv |= build.source.program.is_spirv();
                for command in &build.commands {
                    match command {
                        Command::Call(call) => self.call(call, true),
                        Command::Free(_) => {}
                        _ => self.command(command),
                    }
                }
                return self.call(&build.create_kernel(), true);
            }
            Command::Text { handle, source, is_library } => {
                let unit = source.unit(*is_library);
                let lines = unit.split_inclusive('\n');
                if unit.len() <= LONGEST_STRING {
                    return drop(
                        self.sources.insert(handle.to_string(), lines.map(c::string).collect()),
                    );
                }
                let pieces = lines.flat_map(|line| line.as_bytes().chunks(LONGEST_STRING));
                self.long_sources.insert(handle.to_string(), pieces.map(c::string).collect());
                format!("{handle} = joined({handle}_lines, {});", unit.len())
            }
            Command::Skip(reason) => format!("require(0, {});", c::string(reason)),
            Command::RequireWorkGroup { limit, size } => {
                format!("require(*(size_t *)({limit}) >= {size}, \"room for the work-group\");")
            }
            Command::Allocate { block, bytes, is_pinned: true, .. } => {
                format!("{} = pinned_memory({bytes});", self.declare(*block))
            }
            Command::Allocate { block, bytes, alignment, .. } => {
                format!("{} = host_memory({bytes}, {alignment});", self.declare(*block))
            }
            Command::AllocateStored { block, bytes } => {
                format!("{} = host_memory({bytes}, 1);", self.declare(*block))
            }
            Command::ReadOnlyCopy { block, from, is_file } => {
                let function = if *is_file { "mapped_file" } else { "read_only_copy" };
                format!("{} = {function}({from}, {});", self.declare(*block), from.bytes)
            }
            Command::UseMapping { block, mapping, .. } => {
                format!("{} = {mapping};", self.declare(*block))
            }
            Command::AwaitStatus(span) => {
                let statement = format!("status = await_status({span});");
                return self.push(&statement, Some("the event's callback"));
            }
            Command::Free(_) | Command::Transferred(_) => {
                unreachable!("a reproducer frees nothing")
            }
            Command::Pause(microseconds) => format!("pause_for({microseconds});"),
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
            Command::ContainsName { to, text, name } => {
                format!(
                    "*(cl_ulong *)({to}) = strstr((char *){text}, {}) != NULL;",
                    c::string(name)
                )
            }
            Command::Contains { to, words, width, count, value } => {
                let value = match value {
                    Argument::Number(_) => value.to_string(),
                    pointer => format!("(size_t)({pointer})"),
                };
                format!("*(cl_ulong *)({to}) = contains({words}, {width}, {count}, {value});")
            }
        };
        self.push(&statement, None);
    }

    /// The name of a block's variable.
    fn declare(&mut self, block: Block) -> String {
        let name = block.span(0, 0).to_string();
        self.variables.entry("bytes").or_default().insert(name.clone());
        name
    }

    /// A call that `is_made_once` is not repeated in later rounds.
    fn call(&mut self, call: &Call, is_made_once: bool) {
        if call.function.invoke.is_none() {
            let parameters = call.given().map(|(name, _)| match name {
                "count" | "waits" | "work_dim" => "cl_uint",
                "offset" if call.get("kernel").is_some() => "const void *",
                _ if name.ends_with("offset")
                    || name.ends_with("size")
                    || name.ends_with("pitch") =>
                {
                    "size_t"
                }
                _ => "const void *",
            });
            let is_mutable = call.function.name.contains("Mutable");
            self.extensions.insert(
                ["cl_khr_command_buffer", if is_mutable { "_mutable_dispatch" } else { "" }]
                    .concat(),
            );
            self.functions.insert(call.function.name, c::list(parameters));
        }
        for parameter in ["size_ret", "row_pitch"] {
            if let Some(Argument::Host(span)) = call.get(parameter) {
                self.blocks_with_sizes.insert(span.block.0);
            }
        }
        for handle in call.creates.into_iter().chain(call.event()) {
            self.variables.entry(handle.0.c_type()).or_default().insert(handle.to_string());
        }
        let target = call.creates.map_or("status".into(), |handle| handle.to_string());
        let mut statement = format!("{target} = {call:#};");
        if statement.contains("temporary(") && call.overwrites_arguments {
            statement += "\n    overwrite_temporaries();";
        }
        if is_made_once && self.rounds > Some(1) {
            statement = format!("if (rounds_done == 0) {statement}");
        }
        if call.is_on_new_thread {
            self.threads.push(text::statement(&statement));
            statement = format!("on_new_thread(call{});", self.threads.len());
        }
        if let Some(program) = call.built_program() {
            statement +=
                &format!("\n    if (status != CL_SUCCESS)\n        print_build_log({program});");
        }
        self.push(&statement, Some(call.function.name));
    }

    fn push(&mut self, statement: &str, function: Option<&'static str>) {
        self.bytes += statement.len();
        let text = text::statement(statement);
        self.statements.push(Statement { text, function, ..Statement::default() });
    }
}
