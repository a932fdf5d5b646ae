//! Tests of the `cltest` command, against real drivers. One binary, since each costs a link.

mod calls;
mod drivers;
mod faults;
mod interface;
mod nightly;
mod pinned;
mod plans;
mod platforms;
mod portable_repro;
mod release;
mod reports;
mod running;
mod sequences;
mod shrink;
mod structure;
mod support;
mod templates;
