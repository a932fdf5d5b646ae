//! The HTML pages, in headless Chromium.

mod address;
mod browser;
mod comparing;
mod contents;
mod fixtures;
mod history;
mod keyboard;
mod phone;
mod search;
mod tab;
