//! The ways in which a word may be written.

use xxhash_rust::xxh3::xxh3_64;

use super::problem::{Problems, Site};

/// What OpenCL's headers put before the names that plans use.
pub const PREFIXES: &[&str] = &[
    "cl_",
    "cl_mem_",
    "cl_filter_",
    "cl_address_",
    "cl_mem_object_image",
    "clk_",
    "clk_filter_",
    "clk_address_",
];

/// The longest free-form word in an ID.
const LONGEST: usize = 64;

/// Lower case, with `_` for `-` and for inner spaces.
pub fn normalize(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join("_").to_lowercase().replace('-', "_")
}

/// The item whose word `text` spells, with or without a prefix.
pub fn find<'a, T>(text: &str, items: impl IntoIterator<Item = (&'a str, T)>) -> Option<T> {
    let text = normalize(text);
    let spells = |word| {
        text.strip_suffix(word).is_some_and(|rest| rest.is_empty() || PREFIXES.contains(&rest))
    };
    items.into_iter().find(|(word, _)| spells(*word)).map(|(_, item)| item)
}

/// The problem that `text` is none of `words`, with a likely misspelling or else the choices.
pub fn unknown(site: &Site, what: &str, text: &str, words: &[&str]) -> Problems {
    let problem = site.problem(format!("unknown {what} `{}`", shorten(text)));
    let choices = words.join(", ");
    match (closest(text, words), words.len()) {
        (Some(word), ..=12) => {
            problem.help(format!("did you mean `{word}`? The choices are {choices}"))
        }
        (Some(word), _) => problem.help(format!("did you mean `{word}`?")),
        (None, 1..=64) => problem.help(format!("the choices are {choices}")),
        (None, _) => problem,
    }
}

/// The word that `text` misspells in up to a third of its letters, or else the only one that it
/// is the start of.
pub fn closest<'a>(text: &str, words: &[&'a str]) -> Option<&'a str> {
    let typed = normalize(&shorten(text));
    let bare = PREFIXES.iter().filter_map(|prefix| typed.strip_prefix(prefix));
    let bare = bare.min_by_key(|rest| rest.len()).unwrap_or(&typed);
    let misspelt = words.iter().filter_map(|&word| {
        let (edits, most) = (strsim::osa_distance(bare, word), word.len().max(bare.len()) / 3);
        let unlike = (100.0 * (1.0 - strsim::jaro(bare, word))) as u32;
        (edits <= most.min(3)).then_some(((edits, word.len().abs_diff(bare.len()), unlike), word))
    });
    let longer = Vec::from_iter(words.iter().filter(|word| word.starts_with(bare)));
    match (misspelt.min_by_key(|&(distance, _)| distance), &longer[..]) {
        (Some((_, word)), _) => Some(word),
        (None, [word]) if bare.len() >= 3 => Some(word),
        _ => None,
    }
}

/// As much of a user's text as a message needs.
pub fn shorten(text: &str) -> String {
    match text.trim().char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}...", &text.trim()[..end]),
        None => text.trim().to_owned(),
    }
}

/// Free-form text in the characters of an ID, with a hash where that loses something.
pub fn slug(text: &str) -> String {
    let allowed = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '_' | '-');
    if text.len() <= LONGEST && text.chars().all(allowed) {
        return text.to_owned();
    }
    let kept = text.chars().map(|c| c.to_ascii_lowercase()).take(LONGEST - 9);
    let kept: String = kept.map(|c| if allowed(c) { c } else { '_' }).collect();
    format!("{kept}-{:08x}", xxh3_64(text.as_bytes()) as u32)
}

/// The name of a plan or test, as IDs show it.
pub fn name(text: &str) -> String {
    slug(&text.trim().to_lowercase())
}

/// A number without dot or sign: -1.5 is `m1p5`.
pub fn decimal(number: f32) -> String {
    format!("{number:?}").trim_end_matches(".0").replace('.', "p").replace('-', "m")
}

/// The inverse of [`decimal`], which also takes ordinary numbers.
pub fn parse_decimal(text: &str) -> Option<f32> {
    let number: f32 = text.trim().replace('p', ".").replace('m', "-").parse().ok()?;
    // Adding zero makes -0 into 0.
    number.is_finite().then_some(number + 0.0)
}

/// A whole number, however it is written: `64`, `64.0`. A 32-bit build has none past its `usize`.
pub fn parse_whole(text: &str) -> Option<usize> {
    let number: f64 = text.trim().parse().ok()?;
    usize::try_from(number as u64).ok().filter(|_| number >= 0.0 && number.fract() == 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_close_word_is_offered() {
        let words = ["op", "type", "image", "images", "filter", "half_float", "r", "rgb", "rgba"];
        for (typed, meant) in [
            ("tpye", Some("type")),
            ("Filtre", Some("filter")),
            ("CL_RGBAA", Some("rgba")),
            ("rgab", Some("rgba")),
            ("half", Some("half_float")),
            ("steps", None),
            ("stage", None),
            ("to", None),
            ("x", None),
            ("", None),
        ] {
            assert_eq!(closest(typed, &words), meant, "{typed}");
        }
    }
}
