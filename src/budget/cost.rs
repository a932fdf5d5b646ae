//! How long a case takes, as far as its axes tell. The order of a run must not depend on any clock,
//! so these are rough figures for a CPU driver, in milliseconds. Only their ratios count.

use crate::case::Case;
use crate::ops::{self, Setting};
use crate::plan::value::{Op, Size};

const SINGLE_OPERATION: f32 = 3.0;
const WRITTEN_STEP: f32 = 0.1;
const GENERATED_STEP: f32 = 0.3;
const MEBIBYTE: f32 = 1.0;
/// Every case is allowed this much memory, whether it needs that or not.
const USUAL_MEBIBYTES: f32 = 32.0;
const BUILD: f32 = 40.0;
/// What each image and sampler of a kernel adds to its build.
const BUILD_PER_ARGUMENT: f32 = 10.0;

pub struct Cost {
    pub run: f32,
    /// Paid only by the first case with its kernel.
    pub build: f32,
}

impl Cost {
    pub fn of(case: &Case, setting: &Setting) -> Self {
        let once = match (case.op, &case.sequence, case.size) {
            (Op::Sequence, Some(written), _) => WRITTEN_STEP * written.all_steps().count() as f32,
            (Op::Sequence, None, _) => GENERATED_STEP * case.length as f32,
            // These stand for many sizes.
            (.., Size::Small | Size::Edges) => 8.0 * SINGLE_OPERATION,
            (.., Size::Max) => 3.0 * SINGLE_OPERATION,
            _ => SINGLE_OPERATION,
        };
        let mebibytes = ((ops::memory(case, setting) >> 20) as f32 - USUAL_MEBIBYTES).max(0.0);
        let arguments: usize = case.argument_counts(&setting.device).iter().sum();
        let has_kernel = case.may_have_kernel();
        Self {
            run: (once + MEBIBYTE * mebibytes) * case.repeat as f32,
            build: if has_kernel { BUILD + BUILD_PER_ARGUMENT * arguments as f32 } else { 0.0 },
        }
    }
}
