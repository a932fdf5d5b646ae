//! Times and sizes, as people type them.

use std::time::Duration;

use bytesize::ByteSize;

const LEAST_MEMORY: u64 = 1 << 20;
const MOST_MEMORY: u64 = 1 << 44;

pub fn seconds(text: &str) -> Result<f64, &'static str> {
    let seconds = text.trim().parse().ok().filter(|&s: &f64| s > 0.0 && s.is_finite());
    seconds.ok_or("give a number of seconds above 0, such as 30 or 0.5")
}

/// A bare number is seconds, as in `--timeout`.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let bare = seconds(text).ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration = bare.or_else(|| humantime::parse_duration(&text.trim().to_lowercase()).ok());
    duration.filter(|it| !it.is_zero()).ok_or("give a time above 0, such as 90s, 10m or 1h30m")
}

pub fn bytes(text: &str) -> Result<u64, &'static str> {
    match text.trim().parse() {
        Ok(ByteSize(bytes @ LEAST_MEMORY..=MOST_MEMORY)) => Ok(bytes),
        _ => Err("give a size from 1MiB to 16TiB, with its unit, such as 512MiB or 2GiB"),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_size_is_read_as_people_type_it() {
        for text in ["1.5GiB", " 1.5 gib ", "1536MiB", "1536Mi", "1610612736"] {
            assert_eq!(bytes(text), Ok(3 << 29), "{text}");
        }
        assert_eq!(bytes("2GB"), Ok(2_000_000_000));
        for text in ["", "512", "0GiB", "-1GiB", "1,5GiB", "GiB", "99999999999999999999GiB"] {
            assert!(bytes(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_gives_a_usable_value_or_an_error(
            text in r"[-+ ]?[0-9]{0,25}(\.[0-9]{0,9})?(e[0-9]{1,3})? ?([kKMGTE]i?B?|inf|nan|\PC)?"
        ) {
            prop_assert!(bytes(&text).ok().is_none_or(|bytes| bytes >= LEAST_MEMORY));
            prop_assert!(seconds(&text).ok().is_none_or(|s| s > 0.0 && s.is_finite()));
        }
    }
}
