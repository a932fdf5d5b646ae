//! Data as C arrays. What repeats or counts is printed as a loop, so a large image takes a few lines.

use crate::command::c;
use crate::program::Array;
use crate::reference::{Class, PLAIN_PERIOD};

/// A shorter run is easier to read as numbers than as a loop.
const SHORTEST_RUN: usize = 48;

/// The statements that make `name` point at the array; `None` if that takes more than `most` numbers.
pub fn define(array: &Array, name: &str, most: usize) -> Option<Vec<String>> {
    let (element, values) = c::elements(array);
    let (ty, listed) = (c::type_name(element), |values| c::initializer(element, values));
    let runs = runs(&values, element.bytes == 4 && element.class == Some(Class::Int), most)?;
    if runs.is_empty() {
        return Some(vec![format!("static const {ty} {name}[] = {};", listed(&values))]);
    }
    let mut lines = vec![format!("{ty} *{name} = host_memory({}, 1);", array.bytes.len())];
    let (mut done, end) = (0, Run { start: values.len(), end: values.len(), distance: 0, step: 0 });
    for Run { start, end, distance, step } in runs.into_iter().chain([end]) {
        if done < start {
            let part = format!("{name}_from_{done}");
            lines.push(format!("static const {ty} {part}[] = {};", listed(&values[done..start])));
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
