//! The statements for the commands that go to the queue.

use super::array::Element;
use super::script::Script;
use super::survey::is_moved_by_host;
use super::{c, constants};
use crate::kernel::Source;
use crate::ops::command::{Argument, Direction, MapMode, Rows, Spot, Work, WorkGroup};
use crate::plan::value::Mips;

impl Script<'_> {
    pub(super) fn enqueue(&mut self, work: &Work) {
        match *work {
            Work::Launch { source, arguments, .. } => self.prepare(source, arguments),
            _ => self.blame(),
        }
        let (arguments, comment) = self.arguments(work);
        let event = if self.case.profile { "&events[event_count++]" } else { "NULL" };
        let call = match work {
            Work::Map { .. } => format!("map_and_copy({arguments})"),
            _ => format!("{}(queue, {arguments}, 0, NULL, {event})", work.calls()[0]),
        };
        // Of several illegal commands, only the last one's status is in question.
        let is_refused = !self.case.expect_error.is_empty() && is_moved_by_host(self.case);
        self.line(match is_refused && self.position < self.survey.last_work {
            true => format!("{call};"),
            false if matches!(work, Work::Map { .. }) => {
                format!("check({call}, \"clEnqueueMapImage\");")
            }
            false => format!("CHECK({call});"),
        });
        self.close(&comment);
    }

    pub(super) fn has_mips(&self) -> bool {
        self.case.mips != Mips::None
    }

    fn origin(&self, spot: Spot) -> String {
        c::sizes(&spot.origin[..3 + usize::from(self.has_mips())])
    }

    /// The arguments between the queue and the events, and what the call does.
    fn arguments(&self, work: &Work) -> (String, String) {
        let verb = |direction| if direction == Direction::In { "Write" } else { "Read" };
        let place =
            |at: Spot, size: [usize; 3]| format!("{}, {}", self.origin(at), c::sizes(&size));
        match *work {
            Work::TransferImage { direction, at, size, pitches: [row, slice], host, blocking } => {
                let (image, blocking) = (self.object(at.image), constants::boolean(blocking));
                let (place, host) = (place(at, size), self.pointer(host));
                (
                    format!("{image}, {blocking}, {place}, {row}, {slice}, {host}"),
                    format!("{} {image}", verb(direction)),
                )
            }
            Work::TransferBuffer { direction, buffer, offset, bytes, host, blocking } => {
                let (buffer, blocking) = (self.object(buffer), constants::boolean(blocking));
                let host = self.pointer(host);
                (
                    format!("{buffer}, {blocking}, {offset}, {bytes}, {host}"),
                    format!("{} {buffer}", verb(direction)),
                )
            }
            Work::CopyBuffer { direction, at, size, buffer, offset } => {
                let (image, buffer, place) =
                    (self.object(at.image), self.object(buffer), place(at, size));
                match direction {
                    Direction::In => (
                        format!("{buffer}, {image}, {offset}, {place}"),
                        format!("Copy {buffer} to {image}"),
                    ),
                    Direction::Out => (
                        format!("{image}, {buffer}, {place}, {offset}"),
                        format!("Copy {image} to {buffer}"),
                    ),
                }
            }
            Work::CopyImage { from, to, size } => {
                let [source, target] = [from, to].map(|spot| self.object(spot.image));
                let (origin, place) = (self.origin(from), place(to, size));
                (
                    format!("{source}, {target}, {origin}, {place}"),
                    format!("Copy {source} to {target}"),
                )
            }
            Work::FillImage { at, size, color } => {
                let (image, element) =
                    (self.object(at.image), Element::word(self.case.format.like.class()));
                let color = element.expression(bytemuck::cast_slice(&color));
                (format!("{image}, {color}, {}", place(at, size)), format!("Fill {image}"))
            }
            Work::FillBuffer { buffer, bytes, word } => {
                let buffer = self.object(buffer);
                (
                    format!("{buffer}, &(cl_uint){{{word:#X}}}, 4, 0, {bytes}"),
                    format!("Poison {buffer}"),
                )
            }
            Work::Map { at, size, mode, blocking, rows, host, base, answers } => {
                let (image, blocking) = (self.object(at.image), constants::boolean(blocking));
                let (flag, verb) = match mode {
                    MapMode::Read => ("CL_MAP_READ", "Read"),
                    MapMode::Write => ("CL_MAP_WRITE", "Write"),
                    MapMode::ReadWrite => ("CL_MAP_READ | CL_MAP_WRITE", "Write"),
                    MapMode::WriteInvalidate => ("CL_MAP_WRITE_INVALIDATE_REGION", "Write"),
                };
                let Rows { length, counts: [count, slices], pitches: [row, slice] } = rows;
                let rows =
                    format!("{}, {row}, {slice}, {length}, {count}, {slices}", self.pointer(host));
                let answers =
                    self.pointer(crate::ops::command::Pointer { block: answers, offset: 0 });
                let (place, base) = (place(at, size), self.optional(base));
                (
                    format!(
                        "{image}, {blocking}, {flag}, {place}, {rows}, {base}, (cl_ulong *){answers}"
                    ),
                    format!("{verb} {image} through a mapping"),
                )
            }
            Work::Launch { offset, global, local, .. } => {
                let local = match local {
                    WorkGroup::Any => "NULL".into(),
                    WorkGroup::AtMost(most) => {
                        format!("(size_t[]){{work_group_width(kernel, {most}), 1, 1}}")
                    }
                    WorkGroup::IfAllowed(size) | WorkGroup::Exactly(size) => c::sizes(&size),
                };
                let (offset, global) = (c::sizes(&offset), c::sizes(&global));
                (format!("kernel, 3, {offset}, {global}, {local}"), "Run the kernel".into())
            }
        }
    }

    /// Builds the kernel unless it is built, and sets its arguments.
    fn prepare(&mut self, source: &Source, arguments: &[Argument]) {
        let building = ["clCreateProgramWithSource", "clBuildProgram", "clCreateKernel"];
        let is_build_tested = self.tested_call.is_some_and(|call| building.contains(&call));
        if is_build_tested {
            self.blame();
        }
        if self.source.replace(source.clone()).is_none() {
            self.line("cl_kernel kernel = build_kernel();".into());
        }
        if !is_build_tested {
            self.blame();
        }
        let floats = |values: &[f32]| {
            c::list(values.iter().map(|&value| c::float(value).unwrap_or("CL_INFINITY".into())))
        };
        for (index, argument) in arguments.iter().enumerate() {
            let literal = |ty: &str, value: String| format!("sizeof({ty}), &({ty}){{{value}}}");
            let value = match *argument {
                Argument::Object(object) => format!("sizeof {0}, &{0}", self.object(object)),
                Argument::Int(value) => literal("cl_int", value.to_string()),
                Argument::Ints(values) => literal("cl_int4", format!("{{{}}}", c::list(values))),
                Argument::Float(value) => literal("cl_float", floats(&[value])),
                Argument::Floats(values) => {
                    literal("cl_float4", format!("{{{}}}", floats(&values)))
                }
            };
            self.line(format!("CHECK(clSetKernelArg(kernel, {index}, {value}));"));
        }
    }
}
