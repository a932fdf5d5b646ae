//! Data as C arrays. What repeats or counts is printed as a loop, so a large image takes a few lines.

use super::c;
use crate::reference::{Class, Codec, Format, PLAIN_PERIOD};

/// A shorter run is easier to read as numbers than as a loop.
const SHORTEST_RUN: usize = 48;

/// The type of an array's elements.
#[derive(Clone, Copy, PartialEq)]
pub struct Element {
    bytes: usize,
    /// `None` is printed as bits.
    class: Option<Class>,
}

impl Element {
    pub const fn word(class: Class) -> Self {
        Self { bytes: 4, class: Some(class) }
    }

    /// A channel of the format, if its channels are whole words.
    pub fn of(format: Format) -> Self {
        let codec = Codec::new(format);
        match codec.places(0).1[..] {
            [(_, 16, Class::Float), ..] => Self { bytes: 2, class: None },
            [(_, bits @ (8 | 16 | 32), class), ..] => {
                Self { bytes: bits as usize / 8, class: Some(class) }
            }
            _ => Self { bytes: 1, class: None },
        }
    }

    /// This type, or bits if it cannot show the data.
    fn suiting(self, data: &[u8]) -> Self {
        let is_special = |bits: u32| !f32::from_bits(bits).is_finite();
        match self.class {
            _ if !data.len().is_multiple_of(self.bytes) => Self { bytes: 1, class: None },
            Some(Class::Float) if self.values(data).into_iter().any(is_special) => {
                Self { class: None, ..self }
            }
            _ => self,
        }
    }

    fn values(self, data: &[u8]) -> Vec<u32> {
        let value =
            |bytes: &[u8]| bytes.iter().rfold(0, |value, &byte| value << 8 | u32::from(byte));
        data.chunks_exact(self.bytes).map(value).collect()
    }

    fn name(self) -> String {
        let integer = ["char", "short", "int"][self.bytes / 2];
        match self.class {
            Some(Class::Float) => "cl_float".into(),
            Some(Class::Int) => format!("cl_{integer}"),
            Some(Class::Uint) | None => format!("cl_u{integer}"),
        }
    }

    fn literal(self, bits: u32) -> String {
        let unused = 32 - 8 * self.bytes;
        match self.class {
            Some(Class::Float) => c::float(f32::from_bits(bits)).unwrap_or_default(),
            Some(Class::Int) => ((bits << unused).cast_signed() >> unused).to_string(),
            Some(Class::Uint) => bits.to_string(),
            None => format!("0x{bits:00$X}", 2 * self.bytes),
        }
    }

    /// An array as an expression.
    pub fn expression(self, data: &[u8]) -> String {
        let element = self.suiting(data);
        format!("({}[]){}", element.name(), element.braced(&element.values(data)))
    }

    fn braced(self, values: &[u32]) -> String {
        format!("{{{}}}", c::list(values.iter().map(|&bits| self.literal(bits))))
    }

    /// The statements that make `name` point at `data`; `None` if that takes more than `most` numbers.
    pub fn define(self, name: &str, data: &[u8], most: usize) -> Option<Vec<String>> {
        let element = self.suiting(data);
        let (values, ty) = (element.values(data), element.name());
        let may_count = element.bytes == 4 && element.class == Some(Class::Int);
        let runs = runs(&values, may_count, most)?;
        if runs.is_empty() {
            return Some(vec![format!(
                "static const {ty} {name}[] = {};",
                element.braced(&values)
            )]);
        }
        let mut lines = vec![format!("{ty} *{name} = host_memory({}, 1, 0);", data.len())];
        let (mut done, end) =
            (0, Run { start: values.len(), end: values.len(), distance: 0, step: 0 });
        for Run { start, end, distance, step } in runs.into_iter().chain([end]) {
            if done < start {
                let (part, braced) =
                    (format!("{name}_from_{done}"), element.braced(&values[done..start]));
                lines.push(format!("static const {ty} {part}[] = {braced};"));
                lines.push(format!("memcpy({name} + {done}, {part}, sizeof {part});"));
            }
            if start < end {
                let step = if step == 0 { "" } else { " + 1" };
                lines.push(format!("for (size_t i = {start}; i < {end}; i++)"));
                lines.push(format!("    {name}[i] = {name}[i - {distance}]{step};"));
            }
            done = end;
        }
        Some(lines)
    }
}

/// Values that are each `step` more than the one `distance` before.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Run {
    start: usize,
    end: usize,
    distance: usize,
    step: u32,
}

/// The runs in `values`, in order; `None` if they leave more than `most` values out.
fn runs(values: &[u32], may_count: bool, most: usize) -> Option<Vec<Run>> {
    let periods = [1, 2, 3, 4, 6, 8, 12, 16];
    let periods = periods.into_iter().chain(periods.map(|period| period * PLAIN_PERIOD));
    let (mut runs, mut start, mut listed) = (Vec::<Run>::new(), 0, 0);
    while start < values.len() {
        // A row of coordinates follows from the row before, which began where a recent run did.
        let recent = runs
            .iter()
            .rev()
            .take(3)
            .flat_map(|run| [run.start - run.distance, run.start, run.end]);
        let distances = periods.clone().chain(recent.chain([0]).map(|first| start - first));
        let ways =
            distances.filter(|distance| (1..=start).contains(distance)).flat_map(|distance| {
                (0..=u32::from(may_count)).map(move |step| {
                    let follows = |&i: &usize| {
                        values[i - distance].cast_signed().checked_add_unsigned(step)
                            == Some(values[i].cast_signed())
                    };
                    Run {
                        start,
                        end: start + (start..values.len()).take_while(follows).count(),
                        distance,
                        step,
                    }
                })
            });
        match ways
            .min_by_key(|run| std::cmp::Reverse(run.end))
            .filter(|run| run.end - start >= SHORTEST_RUN)
        {
            Some(run) => {
                runs.push(run);
                start = run.end;
            }
            None if listed == most => return None,
            None => (start, listed) = (start + 1, listed + 1),
        }
    }
    Some(runs)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values that the printed loops would give.
    fn rebuilt(values: &[u32], runs: &[Run]) -> Vec<u32> {
        let mut rebuilt = values.to_vec();
        runs.iter().for_each(|run| rebuilt[run.start..run.end].fill(u32::MAX));
        for run in runs {
            (run.start..run.end).for_each(|i| rebuilt[i] = rebuilt[i - run.distance] + run.step);
        }
        rebuilt
    }

    #[test]
    fn plain_texels_and_the_coordinates_of_a_tile_take_a_few_loops() {
        let plain = Vec::from_iter((0..100_000).map(|i| (i % 244 * 7919) % 251));
        let planes = [(1, 300), (300, 200)]
            .map(|(hold, length)| (0..60_000).map(move |i| i / hold % length));
        for values in [plain, planes.into_iter().flatten().collect()] {
            let runs = runs(&values, true, 300).unwrap();
            assert!(runs.len() <= 4, "{runs:?}");
            assert_eq!(rebuilt(&values, &runs), values);
        }
    }

    #[test]
    fn noise_past_the_limit_is_refused() {
        let noise = Vec::from_iter((0..1000).map(|i| i * i));
        assert_eq!(runs(&noise, true, 1000), Some(Vec::new()));
        assert_eq!(runs(&noise, true, 999), None);
    }
}
