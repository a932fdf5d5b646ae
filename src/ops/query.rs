//! `query` and `formats`: questions about an image, and about the device.

use std::rc::Rc;

use super::builder::{OpResult, Steps};
use super::shapes::Variant;
use crate::case::Case;
use crate::kernel::KernelQuery;
use crate::plan::value::{Data, Mips};
use crate::program::{Action, Kernel, Query};
use crate::reference::{Floats, Usage};

/// The host and a kernel ask about an image.
pub fn image(steps: &mut Steps, variant: &Variant) -> OpResult {
    let image = steps.create_source(variant, Data::Plain, Floats::Any)?;
    steps.emit_tested(Action::Query(Query::Image(Rc::clone(&image))))?;
    let queries = KernelQuery::all(variant.shape.image, steps.case.mips != Mips::None);
    steps.launch(&[Rc::clone(&image)], None, Kernel::Query(queries))?;
    steps.release(&image)
}

/// The device lists what it must, and its limits reach the required minimums.
pub fn formats(steps: &mut Steps) -> OpResult {
    let Case { image, format, .. } = *steps.case;
    for &usage in Usage::ALL {
        if steps.setting.device.must_list(format.like, image, usage) {
            steps.emit_tested(Action::Query(Query::Format(image, usage, format.codes)))?;
        }
    }
    steps.emit_tested(Action::Query(Query::Limits(image)))
}
