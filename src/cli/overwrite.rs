//! Keeps an output from overwriting a file that the user wrote. A plan or a template may have any
//! name and content, so only files that are recognised as reports may be replaced.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use super::status::{CliError, Exit};
use crate::plan::bounds;
use crate::report;
use crate::text::visible;

/// The extensions that only a report or a log has.
const EXTENSIONS: [&str; 5] = ["csv", "html", "json", "qpa", "xml"];

/// How the text, HTML, JUnit and CTS reports start.
const STARTS: [&str; 4] = ["Device    ", "<!DOCTYPE html>", "<?xml ", "{\n  \"args\": "];

/// Refuses to let `flag` write to `path` if that holds anything but an earlier output.
/// `overlay` is the text to write, if that is an overlay.
pub fn refuse_overwrite(flag: &str, path: &Path, overlay: Option<&[u8]>) -> Result<(), CliError> {
    let Some(what) = would_overwrite(path, overlay) else { return Ok(()) };
    let problem = format!("{flag} {} would overwrite {what}; name another file", path.display());
    Err(Exit::BadInput.because(visible(&problem)))
}

fn would_overwrite(path: &Path, overlay: Option<&[u8]>) -> Option<&'static str> {
    const OTHER: &str = "a file that is no report";
    let real = fs::canonicalize(path).unwrap_or(path.to_owned());
    let extension = real.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if extension == "jsonl" {
        return Some("results");
    }
    let mut bytes = Vec::new();
    let read = |file: File| file.take(bounds::FILE_BYTES).read_to_end(&mut bytes);
    if real.is_file() && File::open(&real).and_then(read).is_err() {
        return Some(OTHER);
    }
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let has_rules = text.lines().any(|line| line.starts_with("[[rule]]") || line == "[match]");
    match overlay {
        _ if text.starts_with(r#"{"kind":"run""#) => Some("results"),
        _ if text.trim().is_empty() || is_report(&text) => None,
        Some(new) if new == text.as_bytes() || report::overlay::is_unedited(&text) => None,
        Some(_) if has_rules => Some("an overlay that differs from what cltest wrote"),
        None if has_rules => Some("an overlay"),
        _ => (!EXTENSIONS.contains(&&*extension)).then_some(OTHER),
    }
}

fn is_report(text: &str) -> bool {
    let fields = Vec::from_iter(text.lines().take(1).flat_map(|line| line.split(',')));
    let is_csv = matches!(fields[..], [_, status, seconds] if status.starts_with(char::is_uppercase) && seconds.parse::<f64>().is_ok());
    is_csv || STARTS.iter().any(|start| text.trim_start().starts_with(start))
}
