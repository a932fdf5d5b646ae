//! Instruments a template's source with calls that record which parts are executed and which reach
//! the output. `dropped.rs` compares the two.

use std::collections::HashSet;
use std::ops::Range;

use minijinja::machinery::{Token, tokenize};

use super::files::bundled_text;

/// The function called before text, and at the start of a block. It returns a mark, which is
/// printed.
pub const PRINT: &str = "cltest_print";
/// The function called before a block's tag. It prints nothing.
pub const DECLARE: &str = "cltest_declare";

/// A part of a template that is meant for the kernel.
pub struct TemplatePart {
    pub span: Range<usize>,
    pub kind: PartKind,
}

#[derive(PartialEq)]
pub enum PartKind {
    /// Plain text, or a tag that prints.
    Text,
    /// A `set` block whose variable the file does not use.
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
pub fn insert(source: &str, first: usize, is_entry: bool) -> (String, Vec<TemplatePart>) {
    let (tokens, spans): (Vec<_>, Vec<_>) =
        tokenize(source, false, Default::default()).map_while(Result::ok).unzip();
    let (used, with_text) = (used_names(&tokens), holders_of_text(&tokens));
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
            [Token::TemplateData(text)] => (!text.trim().is_empty()).then_some(PartKind::Text),
            [Token::VariableStart, ..] => Some(PartKind::Text),
            [_, Token::Ident("include"), Token::Str(name), ..] => {
                bundled_text(name).map(|_| PartKind::Text)
            }
            [_, Token::Ident("do"), Token::Ident(name), Token::ParenOpen, ..]
                if with_text.contains(name) =>
            {
                // The mark is printed nowhere, like the macro's text.
                marked += &source[copied..span.start];
                marked += &format!("{{% do {PRINT}({number}) %}}");
                copied = span.start;
                Some(PartKind::Variable((*name).into()))
            }
            [
                _,
                Token::Ident("set"),
                Token::Ident(name),
                Token::Assign,
                Token::Ident(value),
                Token::ParenOpen | Token::BlockEnd,
                ..,
            ] if is_entry && with_text.contains(value) && !used.contains(name) => {
                // The variable may yet be printed by a template that this one extends.
                let assigned = span.start + source[span.clone()].find('=').map_or(0, |at| at + 1);
                marked += &format!("{} {PRINT}({number}) ~", &source[copied..assigned]);
                copied = assigned;
                Some(PartKind::Variable((*value).into()))
            }
            [_, Token::Ident(tag @ ("macro" | "call" | "filter")), ..] => {
                open.push(false);
                (*tag != "macro").then_some(PartKind::Text)
            }
            [_, Token::Ident("set"), Token::Ident(name), rest @ ..] if is_set_block(rest) => {
                let is_own = is_entry || !open.is_empty();
                open.push(false);
                inside = true;
                let (name, rest) = match rest {
                    [Token::Dot, Token::Ident(field), rest @ ..] => (field, rest),
                    _ => (name, rest),
                };
                let is_plain = matches!(rest, [Token::BlockEnd] | [Token::Pipe, ..]);
                (is_own && is_plain && !used.contains(name))
                    .then(|| PartKind::Variable((*name).into()))
            }
            [_, Token::Ident("block"), Token::Ident(name), rest @ ..] => {
                open.push(true);
                inside = true;
                let is_required = rest.iter().any(|it| matches!(it, Token::Ident("required")));
                (!is_required).then(|| PartKind::Block((*name).into()))
            }
            [_, Token::Ident("endmacro" | "endcall" | "endfilter" | "endset" | "endblock"), ..] => {
                open.pop();
                None
            }
            _ => None,
        };
        let kind = kind.filter(|kind| is_direct || *kind != PartKind::Text);
        match kind {
            Some(PartKind::Block(_)) => marked += &format!("{{% do {DECLARE}({number}) %}}"),
            Some(PartKind::Text) => marked += &print,
            _ => {}
        }
        if !matches!(tokens, [Token::TemplateData(_)]) {
            marked += &source[copied..span.end];
            copied = span.end;
        }
        if inside && kind.is_some() {
            marked += &print;
        }
        parts.extend(kind.map(|kind| TemplatePart { span, kind }));
    }
    (marked + &source[copied..], parts)
}

/// The names that the file reads, and does not only define or assign.
fn used_names<'a>(tokens: &[Token<'a>]) -> HashSet<&'a str> {
    let used = (0..tokens.len()).filter_map(|position| match tokens.split_at(position) {
        ([.., Token::Ident("block" | "endblock" | "macro" | "set")], _)
        | ([.., Token::Ident("set"), _, Token::Dot], _)
        | (_, [_, Token::Assign, ..]) => None,
        (_, [Token::Ident(name), ..]) => Some(*name),
        _ => None,
    });
    used.collect()
}

/// The file's macros and `set` blocks that start with text.
fn holders_of_text<'a>(tokens: &[Token<'a>]) -> HashSet<&'a str> {
    let holders = (0..tokens.len()).filter_map(|position| {
        let [Token::Ident(tag @ ("macro" | "set")), Token::Ident(name), rest @ ..] =
            &tokens[position..]
        else {
            return None;
        };
        let (head, body) = rest.split_at(rest.iter().position(|it| matches!(it, Token::BlockEnd))?);
        let has_text =
            matches!(body.get(1), Some(Token::TemplateData(text)) if !text.trim().is_empty());
        (has_text && (*tag == "macro" || is_set_block(head))).then_some(*name)
    });
    holders.collect()
}

/// Whether the `rest` of a `set` tag, after its first name, opens a block and assigns no value.
fn is_set_block(rest: &[Token]) -> bool {
    let mut before_filter = rest.iter().take_while(|token| !matches!(token, Token::Pipe));
    !before_filter.any(|token| matches!(token, Token::Assign))
}
