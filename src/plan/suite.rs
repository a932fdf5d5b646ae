//! The plans and overlays of a run: finding and reading every file.

use std::collections::{BTreeMap, BTreeSet};

use super::alias::Aliases;
use super::bounds;
use super::document::{Document, top_level};
use super::file_context::FileContext;
use super::location::{FileLocation, InputSize};
use super::node::Node;
use super::problem::{Parsed, Problems, Site};

/// The text of plans and overlays, by their paths.
pub type FileTexts = BTreeMap<String, String>;

/// The files that the command line names: paths, or `builtin:NAME`.
#[derive(Clone, Debug, Default)]
pub struct SuiteFiles {
    pub plans: Vec<String>,
    pub overlays: Vec<String>,
    /// Leaves out the overlays that the plans name.
    pub no_overlays: bool,
    /// These are read in place of the files on disk.
    pub stored: FileTexts,
}

/// Plans and overlays, parsed, before any device is known.
#[derive(Default)]
pub struct Suite {
    pub(super) plans: Vec<LoadedDocument>,
    /// In the order in which they apply.
    pub(super) overlays: Vec<LoadedDocument>,
    /// The aliases of every file. Any file, and the command line, may use them.
    pub aliases: Aliases,
    /// Of every file that is not bundled.
    pub texts: FileTexts,
}

/// A document with the plans that lead to it.
pub(super) struct LoadedDocument {
    pub document: Document,
    /// Positions among the plans. For a plan: itself, and all that include it at any depth.
    /// For an overlay: those that name it.
    pub parents: BTreeSet<usize>,
    /// Whether the command line names it.
    pub given: bool,
    /// Whether the command line names it alone, so that it is meant for this device.
    pub must_match: bool,
    /// Whether it is named only by glob, or as a bundled driver's. Such an overlay is assumed to
    /// serve other plans too.
    pub is_shared: bool,
}

impl Suite {
    /// Reads all that it can. After any problem the suite must not be run, but can be checked
    /// further.
    pub fn load(request: &SuiteFiles, problems: &mut Problems) -> Self {
        let mut loader = Loader {
            request,
            problems,
            plans: Vec::new(),
            overlays: Vec::new(),
            input_size: InputSize::default(),
            references: 0,
            texts: FileTexts::new(),
        };
        for argument in &request.plans {
            let loaded =
                FileLocation::argument(argument).and_then(|location| loader.plan(location, &[]));
            loader.problems.keep(loaded);
        }
        for argument in &request.overlays {
            let drivers = FileLocation::driver_overlays(argument);
            let is_shared = drivers.is_some();
            let found =
                drivers.map_or_else(|| FileLocation::argument(argument).map(|it| vec![it]), Ok);
            let locations = loader.problems.keep(found).unwrap_or_default();
            let must_match = locations.len() == 1;
            for location in locations {
                let loaded = loader.overlay(location);
                if let Some(position) = loader.problems.keep(loaded) {
                    let overlay = &mut loader.overlays[position];
                    overlay.given = true;
                    overlay.must_match |= must_match;
                    overlay.is_shared &= is_shared;
                }
            }
        }

        let Loader { plans, overlays, texts, .. } = loader;
        let aliases: Aliases = plans.iter().chain(&overlays).map(|file| &file.aliases).collect();
        if aliases.iter().len() > bounds::ALIASES {
            let most = bounds::ALIASES;
            problems.add(Problems::without_site(format!(
                "the plans and overlays have more than {most} aliases"
            )));
            return Self::default();
        }
        let mut values = 0;
        let mut parse = |files: Vec<ParsedFile>,
                         read: fn(_: &_, _, _, _: &mut _, _: &mut _) -> _| {
            Vec::from_iter(files.into_iter().map_while(|file| {
                let aliases = [&file.aliases, &aliases].into_iter().collect();
                let context = FileContext { location: file.location, aliases };
                let document = (values <= bounds::ALL_VALUES).then(|| {
                    read(&file.root, context, file.aliases, &mut values, &mut *problems)
                })?;
                Some(LoadedDocument {
                    document,
                    parents: file.parents,
                    given: file.given,
                    must_match: file.must_match,
                    is_shared: file.is_shared,
                })
            }))
        };
        let (plans, overlays) = (parse(plans, Document::plan), parse(overlays, Document::overlay));
        if values > bounds::ALL_VALUES {
            return Self::default();
        }
        let suite = Self { plans, overlays, aliases, texts };
        suite.check_names(problems);
        suite
    }

    fn check_names(&self, problems: &mut Problems) {
        let plans = Vec::from_iter(self.plans.iter().map(|plan| &plan.document));
        for (position, plan) in plans.iter().enumerate() {
            if let Some(other) = plans[..position].iter().find(|other| other.name == plan.name) {
                let (name, first, second) =
                    (&plan.name, &other.context.location, &plan.context.location);
                let message = format!("two plans are named `{name}`: {first} and {second}");
                problems
                    .add(Problems::without_site(message).help("give one of them another `name`"));
            }
        }
    }
}

/// A file whose aliases and references have been read.
struct ParsedFile {
    location: FileLocation,
    identity: FileLocation,
    root: Node,
    aliases: Aliases,
    parents: BTreeSet<usize>,
    given: bool,
    must_match: bool,
    is_shared: bool,
}

/// A file that a plan names.
struct FileReference {
    location: FileLocation,
    site: Site,
    is_shared: bool,
}

struct Loader<'a> {
    request: &'a SuiteFiles,
    problems: &'a mut Problems,
    plans: Vec<ParsedFile>,
    overlays: Vec<ParsedFile>,
    input_size: InputSize,
    /// How many files the plans have named so far.
    references: usize,
    texts: FileTexts,
}

impl Loader<'_> {
    /// Loads a plan that is reached through the plans of `chain`.
    fn plan(&mut self, location: FileLocation, chain: &[usize]) -> Parsed<()> {
        if let Some(known) = position(&self.plans, &location) {
            if chain.contains(&known) {
                return Err(Problems::without_site(format!("{location} would include itself")));
            }
            let above =
                Vec::from_iter(chain.iter().flat_map(|&plan| self.plans[plan].parents.clone()));
            for plan in self.plans.iter_mut().filter(|plan| plan.parents.contains(&known)) {
                plan.parents.extend(&above);
            }
            return Ok(());
        }
        if chain.len() > bounds::INCLUDE_DEPTH {
            let depth = bounds::INCLUDE_DEPTH;
            return Err(Problems::without_site(format!(
                "includes are nested more than {depth} deep"
            )));
        }

        let own = self.plans.len();
        let chain = [chain, &[own]].concat();
        let file = self.read(location)?;
        self.plans.push(ParsedFile { parents: chain.iter().copied().collect(), ..file });
        if !self.request.no_overlays {
            for FileReference { location, site, is_shared } in self.references(own, "overlays") {
                let loaded = self.overlay(location).map_err(|problems| problems.at(Some(&site)));
                if let Some(position) = self.problems.keep(loaded) {
                    self.overlays[position].parents.insert(own);
                    self.overlays[position].is_shared &= is_shared;
                }
            }
        }
        for FileReference { location, site, .. } in self.references(own, "include") {
            let loaded = self.plan(location, &chain).map_err(|problems| problems.at(Some(&site)));
            self.problems.keep(loaded);
        }
        Ok(())
    }

    fn overlay(&mut self, location: FileLocation) -> Parsed<usize> {
        if let Some(known) = position(&self.overlays, &location) {
            return Ok(known);
        }
        let file = self.read(location)?;
        self.overlays.push(file);
        Ok(self.overlays.len() - 1)
    }

    fn read(&mut self, location: FileLocation) -> Parsed<ParsedFile> {
        if self.plans.len() + self.overlays.len() >= bounds::FILES {
            let files = bounds::FILES;
            return Err(Problems::without_site(format!("more than {files} plans and overlays")));
        }
        let name = location.to_string();
        let stored = self.request.stored.get(&name).map(|text| Site::new(&name, text.clone()));
        let site = stored.map_or_else(|| location.text(), Ok)?;
        let (root, identity) = (location.parse(&site, &mut self.input_size)?, location.identity());
        if matches!(location, FileLocation::Disk(_)) {
            self.texts.insert(name, site.text().to_owned());
        }
        let aliases = top_level(&root, "alias").map(|node| Aliases::read(node, self.problems));
        let aliases = aliases.unwrap_or_default();
        Ok(ParsedFile {
            location,
            identity,
            root,
            aliases,
            parents: BTreeSet::new(),
            given: false,
            must_match: false,
            is_shared: true,
        })
    }

    /// The files that a plan names under `key`. A folder of overlays may be empty.
    fn references(&mut self, plan: usize, key: &'static str) -> Vec<FileReference> {
        let ParsedFile { location, root, .. } = &self.plans[plan];
        let mut references = Vec::new();
        for node in top_level(root, key).map_or(&[][..], Node::items) {
            if self.references > bounds::REFERENCES || self.input_size.excess().is_some() {
                break;
            }
            let drivers =
                node.scalar().filter(|_| key == "overlays").and_then(FileLocation::driver_overlays);
            let is_shared = drivers.is_some() || location.is_glob(node);
            let found = drivers.map_or_else(|| location.find(node), Ok);
            let Some(found) = self.problems.keep(found) else { continue };
            self.references += found.len().max(1);
            if self.references > bounds::REFERENCES {
                let most = bounds::REFERENCES;
                self.problems
                    .add(node.site.problem(format!("the plans name files more than {most} times")));
                break;
            }
            if found.is_empty() && key == "include" {
                self.problems.add(node.site.problem("no file matches this"));
            }
            let reference =
                |location| FileReference { location, site: node.site.clone(), is_shared };
            references.extend(found.into_iter().map(reference));
        }
        references
    }
}

fn position(files: &[ParsedFile], location: &FileLocation) -> Option<usize> {
    let identity = location.identity();
    files.iter().position(|file| file.identity == identity)
}
