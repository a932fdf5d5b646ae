//! Comments and long statements in C.

const WIDTH: usize = 100;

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

/// A statement, broken after commas where it is long. One with a string stays whole.
pub fn statement(text: &str) -> String {
    let width = if text.contains('"') { usize::MAX } else { WIDTH };
    let (mut lines, mut line) = (String::new(), String::from("    "));
    for piece in text.split_inclusive(", ") {
        if line.len() + piece.len() > width && !line.trim().is_empty() {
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
    use crate::command::c::string;

    #[test]
    fn text_can_leave_neither_a_string_nor_a_comment() {
        assert_eq!(string("a\"\\\n???/é1"), r#""a\"\\\n?\?\?/\303\2511""#);
        assert_eq!(string(""), r#""""#);
        assert!(string("é".repeat(9000)).split(' ').all(|literal| literal.len() < 16_380));
        assert_eq!(comment("*/*/\n??/\u{202e}é\\"), "* / * / ? ?/ é");
    }
}
