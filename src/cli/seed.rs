//! The value of `--seed`.

use std::hash::{BuildHasher, RandomState};
use std::str::FromStr;

#[derive(Clone, Copy, Debug)]
pub struct Seed {
    pub number: u64,
    /// Whether `--seed random` drew it.
    pub is_random: bool,
}

impl From<u64> for Seed {
    fn from(number: u64) -> Self {
        Self { number, is_random: false }
    }
}

impl FromStr for Seed {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.trim().eq_ignore_ascii_case("random") {
            // Nine digits are enough, and can be typed.
            return Ok(Self {
                number: RandomState::new().hash_one(()) % 1_000_000_000,
                is_random: true,
            });
        }
        text.trim()
            .parse::<u64>()
            .map(Self::from)
            .map_err(|_| "give a whole number below 2^64, or `random`")
    }
}
