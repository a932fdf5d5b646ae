//! What a file's keys are read against.

use super::alias::Aliases;
use super::location::FileLocation;

pub struct FileContext {
    pub location: FileLocation,
    pub aliases: Aliases,
}
