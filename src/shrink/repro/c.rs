//! Text and numbers as C.

const WIDTH: usize = 100;

/// A string literal that holds exactly `text`.
pub fn string(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b'\n' | b'\t' | b'"' | b'\\' => byte.escape_ascii().to_string(),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    });
    // Two question marks may start a trigraph.
    format!("\"{}\"", escaped.collect::<String>().replace("??", "?\\?").replace("??", "?\\?"))
}

/// One line that cannot end a block comment, nor draw a warning in it.
pub fn comment(text: &str) -> String {
    let mut safe = String::new();
    for character in text.chars() {
        if matches!(
            (safe.chars().last(), character),
            (Some('*'), '/') | (Some('/'), '*') | (Some('?'), '?')
        ) {
            safe.push(' ');
        }
        let is_plain = character.is_ascii_graphic() || character.is_alphanumeric();
        safe.push(if is_plain { character } else { ' ' });
    }
    safe.trim_end_matches(['\\', ' ']).into()
}

/// `None` for infinity and NaN, which have no literal.
pub fn float(value: f32) -> Option<String> {
    value.is_finite().then(|| format!("{value:?}f"))
}

pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

pub fn sizes(sizes: &[usize]) -> String {
    format!("(size_t[]){{{}}}", list(sizes))
}

/// A statement of `main`, broken after commas where it is long.
pub fn statement(text: &str) -> String {
    let (mut lines, mut line) = (String::new(), String::from("    "));
    for piece in text.split_inclusive(", ") {
        if line.len() + piece.len() > WIDTH && !line.trim().is_empty() {
            lines = lines + line.trim_end() + "\n";
            line = " ".repeat(8);
        }
        line += piece;
    }
    lines + &line + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_can_leave_neither_a_string_nor_a_comment() {
        assert_eq!(string("a\"\\\n???/é1"), r#""a\"\\\n?\?\?/\303\2511""#);
        assert_eq!(comment("*/*/\n??/\u{202e}é\\"), "* / * / ? ?/ é");
    }
}
