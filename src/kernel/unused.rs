//! Parts of a template that minijinja would drop in silence. A test with such a part would run
//! the bundled kernel in place of its own, and pass.

use std::ops::Range;

use minijinja::machinery::ast::Stmt;
use minijinja::machinery::{Span, get_compiled_template, parse};
use minijinja::{Environment, Template};

/// The first such part of `template`, with what is wrong. `environment` has rendered it.
pub fn first(environment: &Environment, template: &Template) -> Option<(String, Range<usize>)> {
    let source = template.source();
    let Ok(Stmt::Template(root)) = parse(source, template.name(), Default::default()) else {
        return None;
    };
    let is_inherited = |block: &str| {
        environment.templates().any(|(name, other)| {
            name != template.name() && get_compiled_template(&other).blocks.contains_key(block)
        })
    };
    let outside = || "a template that extends another must keep its code in blocks".to_owned();
    let mut rest = root.children.iter().skip_while(|part| !matches!(part, Stmt::Extends(_)));
    let (problem, span) = rest.find_map(|part| match part {
        Stmt::Block(block) if !is_inherited(block.name) => {
            Some((format!("the extended template has no block `{}`", block.name), block.span()))
        }
        Stmt::EmitRaw(text) if !text.raw.trim().is_empty() => Some((outside(), text.span())),
        Stmt::EmitExpr(value) => Some((outside(), value.span())),
        Stmt::Include(include) => Some((outside(), include.span())),
        _ => None,
    })?;
    Some((problem, first_line(source, span)?))
}

fn first_line(source: &str, span: Span) -> Option<Range<usize>> {
    let end = span.end_offset as usize;
    let text = source.get(span.start_offset as usize..end)?.trim_start();
    let start = end - text.len();
    Some(start..start + text.lines().next()?.len())
}
