//! Tests of the `cltest` command, against real drivers. One binary, since each costs a link.

mod reports;
mod support;
