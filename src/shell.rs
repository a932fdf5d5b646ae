//! Commands as text, for the shells of each system.

use std::ffi::OsStr;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shell {
    Posix,
    /// PowerShell, and cmd unless a word needs single quotes.
    Windows,
}

/// `words` as this system's shell must be given them.
pub fn quoted(words: impl IntoIterator<Item: AsRef<OsStr>>) -> String {
    let quote = |word: &OsStr| Shell::HERE.quote(&word.to_string_lossy());
    Vec::from_iter(words.into_iter().map(|word| quote(word.as_ref()))).join(" ")
}

/// Whether both of Windows's shells take the character as it is, anywhere in a word.
fn is_plain(character: char) -> bool {
    character.is_alphanumeric() || r"-_./\:=+".contains(character)
}

/// PowerShell takes curly quotes for straight ones.
const SINGLE_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];

impl Shell {
    pub const HERE: Self = if cfg!(windows) { Self::Windows } else { Self::Posix };

    /// By the name that Rust has for an operating system.
    pub fn of(system: &str) -> Self {
        if system == "windows" { Self::Windows } else { Self::Posix }
    }

    pub fn quote(self, word: &str) -> String {
        match self {
            Self::Posix => {
                let quoted = shlex::Quoter::new().allow_nul(true).quote(word);
                quoted.expect("only a NUL cannot be quoted").into()
            }
            Self::Windows if !word.is_empty() && word.chars().all(is_plain) => word.into(),
            // One shell or the other would act on these within double quotes.
            Self::Windows
                if word.contains(['$', '`', '%', '"', '“', '”', '„']) || word.ends_with('\\') =>
            {
                let double = |word: String, quote| word.replace(quote, &format!("{quote}{quote}"));
                format!("'{}'", SINGLE_QUOTES.into_iter().fold(word.into(), double))
            }
            Self::Windows => format!("\"{word}\""),
        }
    }

    /// The first word of a command. PowerShell does not run one that starts with a quote.
    pub fn quote_program(self, path: &str) -> String {
        match path.find(|it| !is_plain(it)).filter(|_| self == Self::Windows) {
            Some(first) => format!("{}{}", &path[..first], self.quote(&path[first..])),
            None => self.quote(path),
        }
    }

    /// The words of a command, in which nothing is expanded. `None` if a quote is left open.
    pub fn split(self, command: &str) -> Option<Vec<String>> {
        if self == Self::Posix {
            return shlex::split(command);
        }
        let (mut words, mut word, mut open) = (Vec::new(), None::<String>, None::<&[char]>);
        let mut characters = command.chars().peekable();
        while let Some(character) = characters.next() {
            match open {
                None if character.is_whitespace() => words.extend(word.take()),
                None if matches!(character, '"' | '\'') => {
                    open = Some(if character == '"' { &['"'] } else { &SINGLE_QUOTES });
                    word.get_or_insert_default();
                }
                // A doubled quote stands for itself.
                Some(quotes)
                    if quotes.contains(&character)
                        && characters.next_if_eq(&character).is_none() =>
                {
                    open = None
                }
                _ => word.get_or_insert_default().push(character),
            }
        }
        words.extend(word);
        open.is_none().then_some(words)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_word_for_windows_has_the_quotes_that_it_needs() {
        for (word, quoted) in [
            (r"plans\my.toml", r"plans\my.toml"),
            ("Intel(R) OpenCL", r#""Intel(R) OpenCL""#),
            ("type=a,b", r#""type=a,b""#),
            ("it's & more", r#""it's & more""#),
            ("$(calc) it's", "'$(calc) it''s'"),
            ("%PATH%", "'%PATH%'"),
            ("", r#""""#),
        ] {
            assert_eq!(Shell::Windows.quote(word), quoted);
        }
        let program = Shell::Windows.quote_program(r"C:\Program Files\cltest.exe");
        assert_eq!(program, r#"C:\Program" Files\cltest.exe""#);
        assert_eq!(Shell::Windows.split(r#"ssh "board"#), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn quoted_words_split_into_themselves(words in prop::collection::vec(r#"[a \\"'’$%&é]{0,6}"#, 1..4)) {
            for shell in [Shell::Posix, Shell::Windows] {
                let rest = words[1..].iter().map(|word| shell.quote(word));
                let all = Vec::from_iter([shell.quote_program(&words[0])].into_iter().chain(rest));
                prop_assert_eq!(shell.split(&all.join(" ")), Some(words.clone()));
            }
        }
    }
}
