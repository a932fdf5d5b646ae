//! What is wrong with a file, and where.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};

/// How many problems are printed.
const SHOWN: usize = 50;
/// Longer lines are not quoted, since that is slow.
const QUOTED_BYTES: usize = 16 << 10;
/// After this many problems, the rest of a list or table is not read.
const MOST_COLLECTED: usize = 1_000;

/// The text of a file or of an argument.
struct SourceText {
    name: String,
    text: String,
    line_ends: Vec<usize>,
}

/// A stretch of a file or of an argument.
#[derive(Clone)]
pub struct Site {
    source: Arc<SourceText>,
    span: Range<usize>,
}

impl Site {
    /// The whole of `text`.
    pub fn new(name: &str, text: String) -> Self {
        let line_ends = text.match_indices('\n').map(|(end, _)| end).collect();
        let span = 0..text.len();
        Self { source: Arc::new(SourceText { name: name.to_owned(), text, line_ends }), span }
    }

    /// The stretch at `span` within this one.
    pub fn part(&self, span: Range<usize>) -> Self {
        let text = &self.source.text;
        let start = text.floor_char_boundary(self.span.start + span.start);
        let end = text.ceil_char_boundary(self.span.start + span.end);
        Self { source: self.source.clone(), span: start..end }
    }

    /// Without the spaces at its ends.
    pub fn trimmed(&self) -> Self {
        let start = self.text().len() - self.text().trim_start().len();
        self.part(start..start + self.text().trim().len())
    }

    pub fn text(&self) -> &str {
        &self.source.text[self.span.clone()]
    }

    /// The offset of its first byte.
    pub fn start(&self) -> usize {
        self.span.start
    }

    pub fn line(&self) -> usize {
        self.source.line_ends.partition_point(|&end| end < self.span.start) + 1
    }

    /// `FILE:LINE`.
    pub fn origin(&self) -> String {
        format!("{}:{}", self.source.name, self.line())
    }

    /// Its lines with an underline, or only its place if they are long.
    fn quote(&self) -> Element<'_> {
        let (SourceText { name, text, line_ends }, line) = (&*self.source, self.line());
        let start = line.checked_sub(2).map_or(0, |before| line_ends[before] + 1);
        let last = line_ends.partition_point(|&end| end < self.span.end);
        let end = line_ends.get(last).map_or(text.len(), |end| end + 1);
        if end - start > QUOTED_BYTES {
            let column = text[start..self.span.start].chars().count() + 1;
            return Origin::path(name).line(line).char_column(column).into();
        }
        let underline =
            AnnotationKind::Primary.span(self.span.start - start..self.span.end - start);
        Snippet::source(&text[start..end]).line_start(line).path(name).annotation(underline).into()
    }

    pub fn problem(&self, message: impl fmt::Display) -> Problems {
        Problems::without_site(message).at(Some(self))
    }
}

/// Prints nothing, so that a digest of what was parsed does not depend on its layout.
impl fmt::Debug for Site {
    fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result {
        Ok(())
    }
}

#[derive(Clone, Debug)]
struct Problem {
    message: String,
    site: Option<Site>,
    help: Vec<String>,
}

impl Problem {
    fn position(&self) -> Option<(&str, usize)> {
        self.site.as_ref().map(|site| (site.source.name.as_str(), site.span.start))
    }

    fn render(&self) -> String {
        let group = Group::with_title(Level::ERROR.primary_title(&self.message))
            .elements(self.site.as_ref().map(Site::quote))
            .elements(self.help.iter().map(|help| Level::HELP.message(help)));
        Renderer::plain().render(&[group])
    }
}

/// Any number of problems. They print in the order of their files, each starting with `error: `.
#[derive(Clone, Debug, Default)]
pub struct Problems(Vec<Problem>);

pub type Parsed<T> = Result<T, Problems>;

impl Problems {
    pub fn without_site(message: impl fmt::Display) -> Self {
        Self(vec![Problem { message: message.to_string(), site: None, help: Vec::new() }])
    }

    /// Puts the problems that have no place at `site`.
    pub fn at(mut self, site: Option<&Site>) -> Self {
        for problem in &mut self.0 {
            problem.site = problem.site.take().or_else(|| site.cloned());
        }
        self
    }

    /// Adds a line of advice to the last problem.
    pub fn help(mut self, help: impl fmt::Display) -> Self {
        if let Some(last) = self.0.last_mut() {
            last.help.push(help.to_string().replace(char::is_control, " "));
        }
        self
    }

    pub fn add(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    /// The value, or `None` with its problems added to these.
    pub fn keep<T>(&mut self, parsed: Parsed<T>) -> Option<T> {
        parsed.map_err(|more| self.add(more)).ok()
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= MOST_COLLECTED
    }

    /// `value`, unless there is a problem.
    pub fn or<T>(self, value: T) -> Parsed<T> {
        if self.0.is_empty() { Ok(value) } else { Err(self) }
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut problems: Vec<_> = self.0.iter().collect();
        problems.sort_by_key(|problem| (problem.position(), &problem.message));
        problems.dedup_by_key(|problem| (problem.position(), &problem.message));
        let mut texts: Vec<_> = problems.iter().take(SHOWN).map(|one| one.render()).collect();
        if problems.len() > SHOWN {
            let at_least = if self.is_full() { "at least " } else { "" };
            texts.push(format!("and {at_least}{} more errors", problems.len() - SHOWN));
        }
        f.write_str(&texts.join("\n\n"))
    }
}

/// Every value, or the problems of all that have some.
pub fn gather<T>(items: impl IntoIterator<Item = Parsed<T>>) -> Parsed<Vec<T>> {
    let mut problems = Problems::default();
    let mut values = Vec::new();
    for item in items {
        values.extend(problems.keep(item));
        if problems.is_full() {
            break;
        }
    }
    problems.or(values)
}
