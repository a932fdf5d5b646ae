//! Tests of the `cltest` command, against real drivers. One binary, since each costs a link.

mod plans;
mod reports;
mod running;
mod shrink;
mod support;
mod templates;
