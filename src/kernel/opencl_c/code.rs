//! OpenCL C as tokens, without its comments, attributes and preprocessor lines.

use std::collections::HashSet;
use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Token<'a> {
    /// A word, a number, a quoted literal, or one other character.
    pub text: &'a str,
    start: usize,
    /// How many `#if`, `#ifdef`, `#else` and the like come before it.
    pub section: usize,
    /// Whether it is in the arguments of a macro.
    pub is_argument: bool,
    /// Whether it is outside every `#if` and every macro's arguments.
    pub is_certain: bool,
}

impl Token<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is_word(&self) -> bool {
        self.text.starts_with(|c: char| c.is_alphabetic() || c == '_')
    }
}

#[derive(Default)]
pub struct TokenizedSource<'a> {
    pub tokens: Vec<Token<'a>>,
    /// The tokens of each `__attribute__((…))`, after the position in `tokens` at which it stood.
    pub attributes: Vec<(usize, Vec<Token<'a>>)>,
    /// The names that `#define` or a build option may define.
    pub macros: HashSet<&'a str>,
    /// The tokens of each `#define`, from its name on.
    pub definitions: Vec<Vec<Token<'a>>>,
    pub has_include: bool,
}

impl<'a> TokenizedSource<'a> {
    pub fn new(source: &'a str, options: &'a str) -> Self {
        let mut code = Self { has_include: options.contains("-include"), ..Self::default() };
        for option in options.split("-D").skip(1) {
            let tokens = lines(option.trim_start_matches([' ', '"', '\''])).concat();
            code.define(tokens);
        }
        let (mut tokens, mut section, mut depth) = (Vec::new(), 0, 0_usize);
        for line in lines(source) {
            match (line[0].text, line.get(1).map_or("", |token| token.text)) {
                ("#", "define") => code.define(line[2..].to_vec()),
                ("#", "include") => code.has_include = true,
                ("#", "if" | "ifdef" | "ifndef") => (section, depth) = (section + 1, depth + 1),
                ("#", "elif" | "else") => section += 1,
                ("#", "endif") => (section, depth) = (section + 1, depth.saturating_sub(1)),
                ("#", _) => {}
                _ => tokens.extend(line.into_iter().map(|it| Token {
                    section,
                    is_certain: depth == 0,
                    ..it
                })),
            }
        }
        code.add_tokens(&tokens);
        code
    }

    fn define(&mut self, tokens: Vec<Token<'a>>) {
        self.macros.extend(tokens.first().map(|name| name.text));
        self.definitions.push(tokens);
    }

    /// Sets the attributes apart, and marks the arguments of macros.
    fn add_tokens(&mut self, tokens: &[Token<'a>]) {
        let (mut next, mut arguments_end) = (0, 0);
        while let Some(&token) = tokens.get(next) {
            next += 1;
            if matches!(token.text, "__attribute__" | "__attribute") {
                let end = next + parenthesized(&tokens[next..]).len();
                self.attributes.push((self.tokens.len(), tokens[next..end].to_vec()));
                next = end;
                continue;
            }
            let is_argument = next <= arguments_end;
            self.tokens.push(Token {
                is_argument,
                is_certain: token.is_certain && !is_argument,
                ..token
            });
            if !is_argument && self.macros.contains(token.text) {
                arguments_end = next + parenthesized(&tokens[next..]).len();
            }
        }
    }
}

/// The start of `tokens`, from its `(` to the `)` that closes it. Empty if it starts otherwise.
pub fn parenthesized<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    if tokens.first().is_none_or(|token| token.text != "(") {
        return &[];
    }
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        depth == 0
    });
    close.map_or(tokens, |close| &tokens[..=close])
}

/// The tokens of each line that has some. A `\` at its end, or a comment, continues a line.
fn lines(source: &str) -> Vec<Vec<Token<'_>>> {
    let (mut lines, mut start) = (vec![Vec::new()], 0);
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    while let Some(first) = source[start..].chars().next() {
        let rest = &source[start..];
        let (length, is_token) = match first {
            '/' if rest.starts_with("/*") => {
                (rest[2..].find("*/").map_or(rest.len(), |end| end + 4), false)
            }
            '/' if rest.starts_with("//") => (unescaped(rest, '\n'), false),
            '\\' if rest.starts_with("\\\n") => (2, false),
            '"' | '\'' => {
                let end = 1 + unescaped(&rest[1..], first);
                (end + usize::from(rest[end..].starts_with(first)), true)
            }
            _ if is_letter(first) => (rest.find(|c| !is_letter(c)).unwrap_or(rest.len()), true),
            _ => (first.len_utf8(), !first.is_whitespace()),
        };
        match lines.last_mut() {
            Some(line) if is_token => line.push(Token {
                text: &rest[..length],
                start,
                section: 0,
                is_argument: false,
                is_certain: true,
            }),
            _ if first == '\n' => lines.push(Vec::new()),
            _ => {}
        }
        start += length;
    }
    lines.retain(|line| !line.is_empty());
    lines
}

/// The offset of the first `end` or line break in `text` that follows no `\`, or else its length.
fn unescaped(text: &str, end: char) -> usize {
    let mut is_escaped = false;
    let found = text.find(|c| {
        let is_end = !is_escaped && (c == end || c == '\n');
        is_escaped = !is_escaped && c == '\\';
        is_end
    });
    found.unwrap_or(text.len())
}
