//! Compares the extent of a failure with a rule's `at_most`, and proposes a bound for a failure.

use crate::outcome::Extent;
use crate::plan::AtMost;

/// How `extent`, among the `judged` samples of its case, is past `bound`, if it is.
pub fn excess(bound: AtMost, extent: Extent, judged: u64) -> Option<String> {
    let percent = extent.percent_of(judged);
    match (bound, extent.error) {
        (AtMost { error: Some(most), .. }, None) => {
            Some(format!("an infinite error is past {most:?}"))
        }
        (AtMost { error: Some(most), .. }, Some(error)) if error > most => {
            Some(format!("an error of {:?} is past {most:?}", error as f32))
        }
        (AtMost { percent: Some(most), .. }, _) if percent > most => {
            Some(format!("{}% of the samples are wrong, which is past {most}%", percent as f32))
        }
        _ => None,
    }
}

/// A bound that holds `extent`, with room for the same fault on other seeds. Where the image holds
/// `floats`, whose values have any magnitude, a large error says nothing of the next one.
pub fn around(extent: Extent, judged: u64, floats: bool) -> AtMost {
    // The fewer wrong samples were seen, the more both figures vary.
    let room = if extent.samples < 16 || extent.is_partial { 4.0 } else { 2.0 };
    let error = extent.error.filter(|&error| !floats || error <= 1.0);
    // The share varies more than the error, with the seed's sizes and data. Multiplying its odds
    // leaves a bound below 100% even for a large share.
    let share = if extent.is_partial { 100.0 } else { extent.percent_of(judged) };
    let weighted = 2.0 * room * share;
    let percent = 100.0 * weighted / (weighted + (100.0 - share));
    AtMost {
        error: error.map(|error| rounded_up(room * error)),
        percent: Some(rounded_up(percent).min((percent / 10.0).ceil() * 10.0).min(100.0)),
    }
}

/// The next of 1, 2 and 5 times a power of ten, so that cases with like failures share a bound.
pub fn rounded_up(number: f64) -> f64 {
    if number == 0.0 {
        return 0.0;
    }
    let exponent = number.log10().floor();
    let steps = [1, 2, 5, 10].map(|step| format!("{step}e{exponent}").parse().unwrap_or(number));
    steps.into_iter().find(|&step| step >= number).unwrap_or(number)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn extent(samples: u64, error: f64) -> Extent {
        Extent { samples, ..Extent::of(error) }
    }

    #[test]
    fn a_bound_has_room_in_round_numbers() {
        let bound =
            |samples, error, floats| around(extent(samples, error), 1000, floats).to_string();
        assert_eq!(bound(40, 0.012, false), r#"{ error = 0.05, samples = "20%" }"#);
        assert_eq!(bound(1, 3.0, false), r#"{ error = 20.0, samples = "1%" }"#);
        assert_eq!(bound(250, 3.0, true), r#"{ samples = "60%" }"#);
        assert_eq!(bound(1000, 3.0, true), r#"{ samples = "100%" }"#);
        assert_eq!(bound(40, f64::NAN, false), r#"{ samples = "20%" }"#);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_bound_holds_twice_the_failure_and_not_a_far_larger_one(
            samples in 1..5000_u64, exponent in -40.0..9.0_f64,
        ) {
            let error = 10_f64.powf(exponent);
            let bound = around(extent(samples, error), 100_000, false);
            prop_assert_eq!(excess(bound, extent(2 * samples, 2.0 * error), 100_000), None);
            prop_assert!(excess(bound, extent(21 * samples, error), 100_000).is_some());
            prop_assert!(excess(bound, extent(samples, 11.0 * error), 100_000).is_some());
            prop_assert!(excess(bound, extent(samples, f64::INFINITY), 100_000).is_some());
        }
    }
}
