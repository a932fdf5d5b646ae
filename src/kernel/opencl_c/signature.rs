//! Whether the kernel can take the arguments and the work-group that the case gives it.

use std::iter::zip;
use std::ops::Range;

use super::code::{Token, TokenizedSource, parenthesized};
use super::error::SourceError;
use crate::kernel::KERNEL_NAME;
use crate::plan::value::LocalSize;

/// A declaration or the definition of the function that is launched, as positions of tokens.
struct Function {
    /// From the end of what comes before it, up to its name.
    head: Range<usize>,
    /// With their parentheses.
    parameters: Range<usize>,
}

struct Parameter<'a> {
    name: &'a str,
    /// Its type, address space and access in one spelling, sorted. `None` if a typedef hides them.
    words: Option<Vec<&'a str>>,
}

pub fn check(
    code: &TokenizedSource,
    bundled: &TokenizedSource,
    local_size: LocalSize,
) -> Result<(), SourceError> {
    let expected = functions(bundled).next().map_or(&[][..], |it| &bundled.tokens[it.parameters]);
    let error = |message: String, span| {
        let help = format!("this case needs: kernel void {KERNEL_NAME}{}", written(expected));
        SourceError { message, help, span }
    };
    let mut results = functions(code).map(|function| {
        let (head, name) = (&code.tokens[function.head.clone()], code.tokens[function.head.end]);
        let may_be_kernel = |it: &Token| {
            it.text.contains("kernel")
                || code.macros.contains(it.text)
                || it.section != name.section
        };
        if name.is_certain && !head.iter().any(may_be_kernel) {
            return Err(error(
                format!("`{KERNEL_NAME}` is not declared as a `kernel`"),
                Some(name.span()),
            ));
        }
        if let Some(difference) =
            difference(code, &code.tokens[function.parameters.clone()], expected)
        {
            return Err(error(difference, Some(name.span())));
        }
        check_work_group(code, &function, local_size)
    });
    match results.next() {
        // `#if` may pick any of several.
        Some(first) => first.or_else(|error| results.find(Result::is_ok).unwrap_or(Err(error))),
        None if macros_may_declare(code) => Ok(()),
        None => Err(error(format!("there is no kernel named `{KERNEL_NAME}`"), None)),
    }
}

fn functions(code: &TokenizedSource) -> impl Iterator<Item = Function> {
    let mut start = 0;
    code.tokens.windows(3).enumerate().filter_map(move |(position, three)| {
        if matches!(three[0].text, ";" | "{" | "}") {
            start = position + 1;
        }
        let name = position + 1;
        ([three[0].text, three[1].text, three[2].text] == ["void", KERNEL_NAME, "("]).then(|| {
            let length = parenthesized(&code.tokens[name + 1..]).len();
            Function { head: start..name, parameters: name + 1..name + 1 + length }
        })
    })
}

/// Whether the kernel's name is used where a macro or a typedef could make a kernel of it.
fn macros_may_declare(code: &TokenizedSource) -> bool {
    let defined = Vec::from_iter(code.definitions.iter().flatten().map(|token| token.text));
    let mut all = code.tokens.iter().map(|token| token.text).chain(defined.iter().copied());
    all.any(|text| text == KERNEL_NAME) || defined.windows(2).any(|two| two == ["#", "#"])
}

/// How the parameters `own` certainly differ from those `expected`, if they do.
fn difference(code: &TokenizedSource, own: &[Token], expected: &[Token]) -> Option<String> {
    if own.iter().any(|token| code.macros.contains(token.text) || token.section != own[0].section) {
        return None;
    }
    let (own, expected) = (parameters(own), parameters(expected));
    if own.len() != expected.len() {
        return Some(format!(
            "the kernel must have {} parameters, not {}",
            expected.len(),
            own.len()
        ));
    }
    let position_of = |list: &[Parameter], name| list.iter().position(|it| it.name == name);
    let wrong = zip(&own, &expected).position(|(one, wanted)| {
        // Two of one type, such as the gradients, can be told apart only by their names.
        let is_swapped = one.name != wanted.name
            && position_of(&own, wanted.name).is_some()
            && position_of(&expected, one.name)
                .is_some_and(|at| expected[at].words == wanted.words);
        is_swapped || one.words.is_some() && one.words != wanted.words
    })?;
    Some(format!(
        "parameter {} of the kernel, `{}`, is not the one that the case passes",
        wrong + 1,
        own[wrong].name
    ))
}

fn parameters<'a>(list: &[Token<'a>]) -> Vec<Parameter<'a>> {
    let inner = list.get(1..list.len().saturating_sub(1)).unwrap_or_default();
    let each = inner.split(|token| token.text == ",");
    each.filter(|tokens| !matches!(tokens, [] | [Token { text: "void", .. }]))
        .map(parameter)
        .collect()
}

fn parameter<'a>(tokens: &[Token<'a>]) -> Parameter<'a> {
    let bracket = tokens.iter().position(|token| token.text == "[");
    let mut words =
        Vec::from_iter(tokens[..bracket.unwrap_or(tokens.len())].iter().map(|it| it.text));
    let name = words.pop_if(|last| *last != "*").unwrap_or_default();
    words.extend(bracket.map(|_| "*"));
    words.iter_mut().for_each(|word| *word = word.trim_matches('_'));
    let is_ignored = |word: &str| {
        matches!(word, "const" | "restrict" | "volatile" | "private" | "register" | "nosvm")
    };
    words.retain(|word| !is_ignored(word));
    match words.iter().position(|&word| word == "signed") {
        Some(at) if words.contains(&"int") => drop(words.remove(at)),
        Some(at) => words[at] = "int",
        None => {}
    }
    let is_image = |word: &&str| word.starts_with("image");
    if words.iter().all(is_image) {
        words.push("read_only");
    }
    words.sort_unstable();
    let is_known = words.len() > usize::from(words == ["read_only"])
        && words.iter().all(|word| is_built_in(word));
    Parameter { name, words: is_known.then_some(words) }
}

/// Whether `word` is part of a type in OpenCL C itself.
fn is_built_in(word: &str) -> bool {
    const WORDS: &str = "* global local constant generic read_only write_only read_write unsigned void bool size_t \
        sampler_t image1d_t image1d_buffer_t image1d_array_t image2d_t image2d_array_t image3d_t \
        image2d_depth_t image2d_array_depth_t";
    const SCALARS: &str = "char uchar short ushort int uint long ulong half float double";
    let scalar =
        ["16", "2", "3", "4", "8"].iter().find_map(|size| word.strip_suffix(size)).unwrap_or(word);
    WORDS.split(' ').any(|own| own == word) || SCALARS.split(' ').any(|own| own == scalar)
}

/// A list of parameters on one line.
fn written(tokens: &[Token]) -> String {
    let spaced = Vec::from_iter(tokens.iter().map(|token| token.text)).join(" ");
    spaced.replace("( ", "(").replace(" )", ")").replace(" ,", ",").replace("* ", "*")
}

/// A driver must refuse a launch whose work-group is not the kernel's `reqd_work_group_size`.
fn check_work_group(
    code: &TokenizedSource,
    function: &Function,
    local_size: LocalSize,
) -> Result<(), SourceError> {
    let own = code
        .attributes
        .iter()
        .filter(|(at, _)| (function.head.start..=function.parameters.end).contains(at));
    for tokens in own.flat_map(|(_, tokens)| tokens.windows(8)) {
        let length = |at: usize| tokens[at].text.trim_end_matches(['u', 'U']).parse::<usize>().ok();
        let is_required = tokens[0].text.trim_matches('_') == "reqd_work_group_size"
            && [3, 5, 7].map(|at| tokens[at].text) == [",", ",", ")"];
        if let [Some(x), Some(y), Some(z)] = [2, 4, 6].map(length)
            && is_required
            && tokens[0].is_certain
            && local_size != LocalSize::Exact([x, y, z])
        {
            return Err(SourceError {
                message: "the kernel requires a work-group size that the case does not give it"
                    .into(),
                help: format!("set local_size = \"{x}x{y}x{z}\" in the test"),
                span: Some(tokens[0].span().start..tokens[7].span().end),
            });
        }
    }
    Ok(())
}
