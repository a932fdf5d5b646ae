//! Names that only the bundled templates would have declared, and template values that are not C.

use std::collections::HashSet;

use super::code::{Token, TokenizedSource};
use super::error::SourceError;

/// Advice on declaring `name`, if it is one that the bundled templates provide.
fn advice(name: &str) -> Option<&'static str> {
    Some(match name {
        "has_sample" | "sample_index" | "PLACE" => {
            "extend the bundled template, or add {% include \"work_item.cl\" %}"
        }
        "wrap_code" => "add {% include \"wrap_code.cl\" %} to the block `helpers`",
        "sampler" => {
            "the bundled kernel has it in `body`, unless sampler = \"none\"; elsewhere, pass it in, \
             or declare it with m.sampler_flags"
        }
        "lod" => "the bundled kernel has it only with mips, and not with lod = \"gradient\"",
        "gradient_x" | "gradient_y" => "the bundled kernel has it only with lod = \"gradient\"",
        "image" | "coord" | "color" | "index" | "grid" | "coords" | "results" | "colors"
        | "destination" => {
            "the block `body` of the bundled kernel may have it; elsewhere, declare it or pass it in"
        }
        "None" | "none" => "the template prints a value that this case does not have",
        _ => return None,
    })
}

pub fn check(code: &TokenizedSource) -> Result<(), SourceError> {
    check_printed_values(&code.tokens)?;
    let mut global = code.macros.clone();
    global
        .extend(code.definitions.iter().flat_map(|tokens| declared(tokens)).map(|(name, _)| name));
    let scopes = scopes(&code.tokens);
    let at_file_scope =
        scopes.iter().flat_map(|scope| declared(scope)).filter(|&(_, is_outer)| is_outer);
    global.extend(at_file_scope.map(|(name, _)| name));
    // A macro may declare whatever it is given.
    global.extend(code.tokens.iter().filter(|token| token.is_argument).map(|token| token.text));

    for scope in scopes {
        let local = HashSet::<_>::from_iter(declared(scope).map(|(name, _)| name));
        for (position, token) in scope.iter().enumerate().filter(|(_, token)| token.is_certain) {
            let is_member = position > 0 && scope[position - 1].text == "."
                || position > 1
                    && [scope[position - 2].text, scope[position - 1].text] == ["-", ">"];
            if let Some(help) = advice(token.text)
                && !(is_member || global.contains(token.text) || local.contains(token.text))
            {
                let message = format!("the kernel uses `{}`, which nothing declares", token.text);
                return Err(SourceError { message, help: help.into(), span: Some(token.span()) });
            }
        }
    }
    Ok(())
}

/// Splits `tokens` into functions and other declarations at file scope. If a brace is under an
/// `#if`, braces may not pair up, so the whole file is one scope.
fn scopes<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    if tokens.iter().any(|token| !token.is_certain && matches!(token.text, "{" | "}")) {
        return vec![tokens];
    }
    let (mut scopes, mut start, mut depth) = (Vec::new(), 0, 0);
    for (position, token) in tokens.iter().enumerate() {
        depth += i32::from(token.text == "{") - i32::from(token.text == "}");
        if depth == 0 && matches!(token.text, "}" | ";") || position + 1 == tokens.len() {
            scopes.push(&tokens[start..=position]);
            start = position + 1;
        }
    }
    scopes
}

/// The words that stand where a name may be declared, and whether that may be at file scope.
fn declared<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = (&'a str, bool)> {
    let has_enum = tokens.iter().any(|token| token.text == "enum");
    // For each open bracket: whether a comma in it may part two declarations.
    let mut open = Vec::new();
    tokens.iter().enumerate().filter_map(move |(position, token)| {
        let before = tokens[..position].last();
        let declares = before.is_none_or(|before| match before.text {
            "return" | "else" | "do" | "case" | "sizeof" => false,
            "*" => !is_operand(&tokens[..position - 1]),
            "}" => true,
            "{" => has_enum,
            "," => open.last().is_none_or(|&it| it),
            _ => before.is_word(),
        });
        match token.text {
            "(" => open.push(before.is_some_and(|before| before.text == "for")),
            "{" => open.push(true),
            ")" | "}" => drop(open.pop()),
            _ => {}
        }
        (declares && token.is_word()).then_some((token.text, open.is_empty() || has_enum))
    })
}

/// Whether `tokens` surely end in a value, so that a `*` after them multiplies.
fn is_operand(tokens: &[Token]) -> bool {
    let [.., before, last] = tokens else { return false };
    last.text == "]"
        || last.text.starts_with(|first: char| first.is_ascii_digit())
        || advice(last.text).is_some()
        || matches!(before.text, "=" | "+" | "-" | "/" | "." | "return")
}

/// Refuses `[1, 2]` and `{"a": 1}`, which is how a template prints a list and a table.
fn check_printed_values(tokens: &[Token]) -> Result<(), SourceError> {
    let is_literal = |token: &Token| {
        token.text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '"' | '\''))
    };
    let printed = tokens.windows(4).find(|four| {
        let is_value = match [four[0].text, four[1].text, four[3].text] {
            ["=" | "(" | "<" | ">" | "+" | "-" | "/", "[", _] => four[2].text != "[",
            [_, "[", ","] | [_, "{", ":"] => is_literal(&four[2]),
            _ => false,
        };
        is_value && four[1].is_certain
    });
    printed.map_or(Ok(()), |four| {
        Err(SourceError {
            message: "a list or a table is printed into the kernel, and is not OpenCL C".into(),
            help: "print its items, as in {{ vars.NAME | join(\", \") }}".into(),
            span: Some(four[1].span()),
        })
    })
}
