//! Keeps an output from replacing a file that is the user's own work.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use super::status::{Refusal, Status};
use crate::report;
use crate::text::visible;

/// How much of a file is looked at. No plan, overlay or template is larger.
const MOST_BYTES: u64 = 64 << 20;

/// How the reports start that may quote a plan or a kernel.
const REPORTS: [&str; 3] = ["Device ", "<!DOCTYPE html>", "<?xml "];

/// Refuses to let `flag` write to `path` if that holds results, a plan, an overlay or a template.
/// `overlay` is the text to write, if that is an overlay.
pub fn refuse_loss(flag: &str, path: &Path, overlay: Option<&[u8]>) -> Result<(), Refusal> {
    let Some(what) = loss(path, overlay) else { return Ok(()) };
    let problem = format!("{flag} {} would overwrite {what}; name another file", path.display());
    Err(Status::BadInput.because(visible(&problem)))
}

fn loss(path: &Path, overlay: Option<&[u8]>) -> Option<&'static str> {
    let real = fs::canonicalize(path).unwrap_or(path.to_owned());
    let extension = real.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut bytes = Vec::new();
    if real.is_file()
        && File::open(&real).and_then(|file| file.take(MOST_BYTES).read_to_end(&mut bytes)).is_err()
    {
        return Some("a file that cannot be read");
    }
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    if extension == "jsonl" || text.starts_with(r#"{"kind":"run""#) {
        return Some("results");
    }
    let is_report = REPORTS.iter().any(|start| text.trim_start().starts_with(start));
    if text.trim().is_empty()
        || is_report
        || overlay.is_some_and(|new| new == bytes || report::is_unedited(&text))
    {
        return None;
    }
    let has_table = |tables: &[&str]| {
        text.lines().any(|line| tables.iter().any(|it| line.replace(' ', "").starts_with(it)))
    };
    if has_table(&["[match]", "[[rule]]"]) {
        Some(if overlay.is_some() {
            "an overlay that differs from what cltest wrote"
        } else {
            "an overlay"
        })
    } else if extension == "toml" || has_table(&["[test"]) || text.parse::<toml::Table>().is_ok() {
        Some("a plan or an overlay")
    } else {
        let is_source =
            ["{%", "{{", "#define", "#include", "get_global_id", "read_image", "write_image"];
        let is_template = ["j2", "cl", "h"].contains(&&*extension)
            || is_source.iter().any(|it| text.contains(it));
        is_template.then_some("a template")
    }
}
