//! Adds calls to a template's source, by which a rendering tells which of its parts it reached and
//! which of them came out. `dropped.rs` compares the two.

use std::collections::HashMap;
use std::ops::Range;

use minijinja::machinery::{Token, tokenize};

use super::files::bundled_text;

/// Stands before text, and where a block starts. It returns a mark, which is printed.
pub const PRINT: &str = "cltest_print";
/// Stands before a block's tag, and prints nothing.
pub const DECLARE: &str = "cltest_declare";

/// A part of a template that is meant for the kernel.
pub struct Part {
    pub span: Range<usize>,
    pub kind: Kind,
}

#[derive(PartialEq)]
pub enum Kind {
    /// Plain text, or a tag that prints.
    Text,
    /// A `set` block whose variable the file does not mention again.
    Variable(String),
    Block(String),
}

/// Plain text, `{{ … }}` or `{% … %}`.
struct Piece<'a> {
    tokens: &'a [Token<'a>],
    span: Range<usize>,
}

/// `source` with the calls, and the parts that they stand for, which are numbered from `first`.
/// `is_entry` tells a test's own template from a file that may be a library of variables.
///
/// Text in a macro, a filter or a variable gets no call of its own, since a template may compute
/// with it. The tag that prints the result gets one.
pub fn insert(source: &str, first: usize, is_entry: bool) -> (String, Vec<Part>) {
    let (tokens, spans): (Vec<_>, Vec<_>) =
        tokenize(source, false, Default::default()).map_while(Result::ok).unzip();
    let mut mentions = HashMap::<_, usize>::new();
    for token in &tokens {
        if let Token::Ident(name) = token {
            *mentions.entry(*name).or_default() += 1;
        }
    }
    let is_last = |token: &Token| {
        matches!(token, Token::TemplateData(_) | Token::VariableEnd | Token::BlockEnd)
    };
    let pieces = tokens.split_inclusive(is_last).scan(0, |next, tokens| {
        let start = spans[*next].start_offset as usize;
        *next += tokens.len();
        Some(Piece { tokens, span: start..spans[*next - 1].end_offset as usize })
    });

    let (mut marked, mut parts) = (String::new(), Vec::new());
    // For each open tag that takes in text: whether that text goes straight to the output.
    let mut open = Vec::new();
    // `marked` holds the source up to here: the end of the last tag, so never inside `raw`.
    let mut copied = 0;
    for Piece { tokens, span } in pieces {
        let (is_direct, number) = (open.last().is_none_or(|&it| it), first + parts.len());
        let (print, mut inside) = (format!("{{{{ {PRINT}({number}) }}}}"), false);
        let kind = match tokens {
            [Token::TemplateData(text)] => (!text.trim().is_empty()).then_some(Kind::Text),
            [Token::VariableStart, ..] => Some(Kind::Text),
            [_, Token::Ident("include"), Token::Str(name), ..] => {
                bundled_text(name).map(|_| Kind::Text)
            }
            [_, Token::Ident(tag @ ("macro" | "call" | "filter")), ..] => {
                open.push(false);
                (*tag != "macro").then_some(Kind::Text)
            }
            [_, Token::Ident("set"), Token::Ident(name), rest @ ..] if is_set_block(rest) => {
                let is_own = is_entry || !open.is_empty();
                open.push(false);
                inside = true;
                let is_plain = matches!(rest, [Token::BlockEnd] | [Token::Pipe, ..]);
                (is_own && is_plain && mentions[name] == 1).then(|| Kind::Variable((*name).into()))
            }
            [_, Token::Ident("block"), Token::Ident(name), rest @ ..] => {
                open.push(true);
                inside = true;
                let is_required = rest.iter().any(|it| matches!(it, Token::Ident("required")));
                (!is_required).then(|| Kind::Block((*name).into()))
            }
            [_, Token::Ident("endmacro" | "endcall" | "endfilter" | "endset" | "endblock"), ..] => {
                open.pop();
                None
            }
            _ => None,
        };
        let kind = kind.filter(|kind| is_direct || matches!(kind, Kind::Block(_)));
        match kind {
            Some(Kind::Block(_)) => marked += &format!("{{% do {DECLARE}({number}) %}}"),
            Some(Kind::Text) => marked += &print,
            _ => {}
        }
        if !matches!(tokens, [Token::TemplateData(_)]) {
            marked += &source[copied..span.end];
            copied = span.end;
        }
        if inside && kind.is_some() {
            marked += &print;
        }
        parts.extend(kind.map(|kind| Part { span, kind }));
    }
    (marked + &source[copied..], parts)
}

/// Whether the `rest` of a `set` tag, after its first name, opens a block and assigns no value.
fn is_set_block(rest: &[Token]) -> bool {
    let mut before_filter = rest.iter().take_while(|token| !matches!(token, Token::Pipe));
    !before_filter.any(|token| matches!(token, Token::Assign))
}
