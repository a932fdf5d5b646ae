//! The routine of a driver team: a baseline that lasts, a history, a time budget and a bisection.

mod accept;
mod accept_files;
mod bisect;
mod budget;
mod folders;
mod history;
mod repeats;
mod selection;
mod week;
