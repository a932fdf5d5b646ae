//! Finds template text that minijinja would drop in silence. A test with such text would run the
//! bundled kernel in place of its own, and pass.
//!
//! It renders a copy of the template in which each part prints a mark, and looks for the marks in
//! the output. A branch that is not taken reaches no part, so nothing is missing from it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};

use minijinja::Environment;

use super::environment::{MOST_BYTES, MOST_STEPS, own_environment, render};
use super::files::{entry, path};
use super::marks::{self, PartKind, TemplatePart};
use super::variables::Variables;
use crate::plan::value::OwnTemplate;
use crate::plan::{Parsed, Problems, Site};

/// A mark is two characters, from these private-use planes, which no filter for text changes.
const PLANES: [u32; 2] = [0xF_0000, 0x10_0000];
/// How many times the usual steps and output the marked copy may take.
const LIMIT_FACTOR: usize = 16;

pub struct DroppedTextCheck {
    environment: Environment<'static>,
    own: OwnTemplate,
    log: Arc<Mutex<MarkLog>>,
}

#[derive(Default)]
struct MarkLog {
    files: Vec<Site>,
    /// Each with the position of its file.
    parts: Vec<(usize, TemplatePart)>,
    /// The part of each call in this rendering, in order. A mark holds its call's position.
    calls: Vec<usize>,
}

fn lock(log: &Mutex<MarkLog>) -> MutexGuard<'_, MarkLog> {
    log.lock().expect("no panic holds the lock")
}

impl DroppedTextCheck {
    pub fn new(own: &OwnTemplate) -> Self {
        let log = Arc::new(Mutex::new(MarkLog::default()));
        let (shared, template) = (Arc::clone(&log), own.clone());
        let mut environment = own_environment(own, move |name, source| {
            let MarkLog { files, parts, .. } = &mut *lock(&shared);
            let (marked, found) = marks::insert(&source, parts.len(), name == entry(&template));
            parts.extend(found.into_iter().map(|part| (files.len(), part)));
            files.push(Site::new(&path(name, Some(&template)), source));
            marked
        });
        environment.set_fuel(Some(MOST_STEPS * LIMIT_FACTOR as u64));
        for name in [marks::PRINT, marks::DECLARE] {
            let shared = Arc::clone(&log);
            environment.add_function(name, move |part: usize| {
                let calls = &mut lock(&shared).calls;
                calls.push(part);
                mark(calls.len() as u32 - 1)
            });
        }
        Self { environment, own: own.clone(), log }
    }

    /// Renders the template, and refuses the first part that is executed but missing from the
    /// output.
    pub fn check(&self, variables: &Variables) -> Parsed<()> {
        let entry = entry(&self.own);
        lock(&self.log).calls.clear();
        let text = render(&self.environment, &entry, variables, MOST_BYTES * LIMIT_FACTOR)
            .map_err(|_| {
                let path = path(&entry, Some(&self.own));
                let problem = Problems::without_site(format!(
                    "{path}: cannot tell whether all its text is used"
                ));
                problem.help(
                    "compute with variables and macros, not with the text of a block or an include",
                )
            })?;
        let log = lock(&self.log);
        log.first_dropped(&printed(&text))
            .map_or(Ok(()), |(file, part)| Err(problem(&log.files[*file], part)))
    }
}

impl MarkLog {
    fn first_dropped(&self, printed: &HashSet<usize>) -> Option<&(usize, TemplatePart)> {
        let calls = || self.calls.iter().filter_map(|&part| self.parts.get(part)).enumerate();
        // A template runs before the one that it extends, so its first call comes earlier.
        let mut ranks = HashMap::new();
        // For each block's name, the lowest rank among the files whose block of that name came out.
        let mut blocks = HashMap::new();
        for (call, (file, part)) in calls() {
            let rank = *ranks.entry(file).or_insert(call);
            if let PartKind::Block(name) = &part.kind
                && printed.contains(&call)
            {
                blocks.entry(name).and_modify(|low| *low = rank.min(*low)).or_insert(rank);
            }
        }
        let is_dropped = |(call, (file, part)): &(usize, &(usize, TemplatePart))| match &part.kind {
            // A block that a child template overrides is meant to be missing.
            PartKind::Block(name) => blocks.get(name).is_none_or(|&rank| rank > ranks[file]),
            PartKind::Text | PartKind::Variable(_) => !printed.contains(call),
        };
        calls().find(is_dropped).map(|(_, part)| part)
    }
}

fn mark(call: u32) -> String {
    [PLANES[0] + (call >> 16), PLANES[1] + (call & 0xFFFF)]
        .into_iter()
        .filter_map(char::from_u32)
        .collect()
}

/// The calls whose marks are in `text`.
fn printed(text: &str) -> HashSet<usize> {
    let codes = text.chars().map(u32::from);
    let call = |(high, low): (u32, u32)| {
        Some(high.checked_sub(PLANES[0])? << 16 | low.checked_sub(PLANES[1])?)
    };
    codes.clone().zip(codes.skip(1)).filter_map(call).map(|call| call as usize).collect()
}

fn problem(file: &Site, part: &TemplatePart) -> Problems {
    let site = file.part(part.span.clone()).trimmed();
    let site = site.part(0..site.text().lines().next().map_or(0, str::len));
    match &part.kind {
        PartKind::Text => site.problem("this text does not reach the kernel").help(
            "a template that extends another must keep its code in blocks, and an imported one in macros",
        ),
        PartKind::Variable(name) => site.problem(format!("the text of `{name}` does not reach the kernel")),
        PartKind::Block(name) => site.problem(format!("the block `{name}` does not reach the kernel")).help(
            "the bundled blocks are `helpers`, `body` and `kernel`; `body` is part of the bundled `kernel`",
        ),
    }
}
