//! Reads text files, and formats text safely for terminals.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use indicatif::HumanCount;

/// Why a file gives no text.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is larger than {} MiB", .0 >> 20)]
    TooLarge(u64),
    /// Holds what could be read, with U+FFFD for the rest.
    #[error("it is not UTF-8 text")]
    NotText(String),
}

/// Reads a file of up to `most` bytes: UTF-8, or UTF-16 with a byte-order mark.
pub fn read(path: &Path, most: u64) -> Result<String, Unreadable> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(most + 1).read_to_end(&mut bytes)? as u64 > most {
        return Err(Unreadable::TooLarge(most));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (text, _, true) => Err(Unreadable::NotText(text.into_owned())),
    }
}

/// `1 case`, `1,200 cases`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", HumanCount(number as u64))
}

/// Whether a terminal would interpret `character`, or XML refuse it: controls, line separators, the
/// marks that reorder text, and the two non-characters.
pub fn is_hidden(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// `text` on one line, with its hidden characters spelled out.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' => shown.push(' '),
            _ if is_hidden(character) => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown
}
