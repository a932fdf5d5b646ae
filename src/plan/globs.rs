//! Globs over case IDs, plans' names and a device's strings.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use globset::{Glob, GlobBuilder, GlobSet};

use super::node::{Node, NodeData};
use super::problem::{Parsed, Problems, Site, gather};

/// The characters that make a glob more than the text itself.
const SPECIAL: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];

/// Globs, of which one must match. Letter case does not count, and `*` crosses everything.
#[derive(Clone)]
pub struct Globs(Arc<Patterns>);

/// Each is in lower case, with its position among those that were given.
struct Patterns {
    /// Those without a wildcard, sorted. A generated rule lists tens of thousands.
    exact: Vec<(String, usize)>,
    wild: Vec<(String, usize)>,
    /// Of `wild`.
    set: GlobSet,
}

impl Globs {
    /// Reads the globs that follow repeats of `flag` on the command line.
    pub fn parse(flag: &str, arguments: &[String]) -> Parsed<Self> {
        let node = |text: &String| Node {
            site: Site::new(flag, text.clone()),
            data: NodeData::Text(text.clone()),
        };
        Self::new(&Vec::from_iter(arguments.iter().map(node)))
    }

    pub(super) fn read(node: &Node) -> Parsed<Self> {
        node.each_nonempty(Node::text)?;
        Self::new(node.items())
    }

    fn new(nodes: &[Node]) -> Parsed<Self> {
        let patterns = gather(nodes.iter().map(|node| Ok(node.text()?.trim().to_lowercase())))?;
        let (wild, mut exact): (Vec<_>, Vec<_>) =
            patterns.into_iter().zip(0..).partition(|(pattern, _)| pattern.contains(SPECIAL));
        exact.sort_unstable();
        let globs = gather(wild.iter().map(|(pattern, at)| compile(pattern, &nodes[*at])))?;
        let set = GlobSet::new(&globs).map_err(|_| {
            Problems::without_site("this glob is too long").at(nodes.first().map(|node| &node.site))
        })?;
        Ok(Self(Arc::new(Patterns { exact, wild, set })))
    }

    /// The IDs, in lower case, if no pattern has a wildcard.
    pub fn exact_ids(&self) -> Option<impl Iterator<Item = &str>> {
        self.0.wild.is_empty().then(|| self.0.exact.iter().map(|(id, _)| id.as_str()))
    }

    /// Each pattern in lower case, in the order given.
    pub fn patterns(&self) -> Vec<&str> {
        let patterns = self.0.exact.iter().chain(&self.0.wild);
        BTreeMap::from_iter(patterns.map(|(pattern, position)| (position, pattern.as_str())))
            .into_values()
            .collect()
    }

    pub fn matches(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        self.exact_from(&text).first().is_some_and(|(own, _)| *own == text)
            || !self.0.wild.is_empty() && self.0.set.is_match(text)
    }

    /// The positions of the patterns that match `id`, which is in lower case.
    pub fn matching(&self, id: &str) -> impl Iterator<Item = usize> {
        let exact = self.exact_from(id).iter().take_while(move |(own, _)| own == id);
        let wild = self.0.set.matches(id).into_iter().map(|found| &self.0.wild[found]);
        exact.chain(wild).map(|&(_, position)| position)
    }

    /// False if no ID that starts with `start` can match.
    pub fn may_match(&self, start: &str) -> bool {
        self.perhaps_matching(start).next().is_some()
    }

    /// The positions of the patterns that may match an ID that starts with `start`.
    pub fn perhaps_matching(&self, start: &str) -> impl Iterator<Item = usize> {
        let exact = self.exact_from(start).iter().take_while(move |(id, _)| id.starts_with(start));
        let wild = self.0.wild.iter().filter(move |(pattern, _)| {
            let literal = pattern.split(SPECIAL).next().unwrap_or_default();
            literal.starts_with(start) || start.starts_with(literal)
        });
        exact.chain(wild).map(|&(_, position)| position)
    }

    /// The patterns without a wildcard that do not sort before `text`.
    fn exact_from(&self, text: &str) -> &[(String, usize)] {
        &self.0.exact[self.0.exact.partition_point(|(own, _)| own.as_str() < text)..]
    }
}

/// Compiles the lower-case `pattern` of `node`. An error quotes the characters that were typed.
fn compile(pattern: &str, node: &Node) -> Parsed<Glob> {
    let build = |text| GlobBuilder::new(text).backslash_escape(true).build();
    build(pattern).map_err(|error| {
        let error = build(node.typed()).err().unwrap_or(error);
        node.site.problem(format!("bad glob: {}", error.kind()))
    })
}

impl fmt::Debug for Globs {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let patterns = self.0.exact.iter().chain(&self.0.wild);
        f.debug_list().entries(patterns.map(|(pattern, _)| pattern)).finish()
    }
}
