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

/// The problem that `text` is none of `words`, with the nearest of them.
pub fn unknown(site: &Site, what: &str, text: &str, words: &[&str]) -> Problems {
    let typed = normalize(&shorten(text));
    let bare = PREFIXES.iter().filter_map(|prefix| typed.strip_prefix(prefix));
    let bare = bare.min_by_key(|rest| rest.len()).unwrap_or(&typed);
    let distance = |word: &str| {
        let unlike =
            2.0 - strsim::normalized_damerau_levenshtein(bare, word) - strsim::jaro(bare, word);
        ((unlike * 100.0).round() as u32, word.len().abs_diff(bare.len()))
    };
    let problem = site.problem(format!("unknown {what} `{}`", shorten(text)));
    let Some(nearest) = words.iter().min_by_key(|word| distance(word)) else { return problem };
    let choices = words.join(", ");
    // Of a few words, one that is nothing like the text would only mislead.
    problem.help(match (words.len(), distance(nearest).0) {
        (13.., _) => format!("did you mean `{nearest}`?"),
        (_, ..115) => format!("did you mean `{nearest}`? The choices are {choices}"),
        _ => format!("the choices are {choices}"),
    })
}

/// As much of a user's text as a message needs.
pub fn shorten(text: &str) -> String {
    text.trim().chars().take(LONGEST).collect()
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

/// A whole number, however it is written: `64`, `64.0`.
pub fn parse_whole(text: &str) -> Option<usize> {
    let number: f64 = text.trim().parse().ok()?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as usize)
}
