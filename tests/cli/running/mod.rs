//! `cltest run` and the other commands that start workers.

mod deqp;
mod devices;
mod faults;
mod options;
mod resume;
mod workspace;
