//! The plans, templates and OpenCL C helpers that are embedded in the binary.

use include_dir::{Dir, include_dir};

pub static PLANS: Dir = include_dir!("$CARGO_MANIFEST_DIR/plans");
pub static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");
pub static KERNELS: Dir = include_dir!("$CARGO_MANIFEST_DIR/kernels");
