//! Where a plan or overlay lives: on disk, or in the binary.

use std::path::{Component, Path, PathBuf};

use super::node::Node;
use super::problem::{Parsed, Problems, Site};
use super::value::{Folder, OwnTemplate};
use super::{bounds, spelling};
use crate::bundled;
use crate::text::{self, Unreadable};

pub const BUILTIN: &str = "builtin:";
/// The folder of the bundled overlays, one for each driver.
const VENDORS: &str = "vendors";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FileLocation {
    /// As the user would write it.
    Disk(PathBuf),
    /// Within the bundled plans.
    Bundled(PathBuf),
}

/// How much text a run has read.
#[derive(Default)]
pub struct InputSize {
    bytes: usize,
    separators: usize,
}

impl InputSize {
    /// The limit that it exceeds, for a message.
    pub fn excess(&self) -> Option<String> {
        if self.bytes > bounds::ALL_BYTES {
            return Some(format!("{} MiB of text", bounds::ALL_BYTES >> 20));
        }
        (self.separators > bounds::SEPARATORS)
            .then(|| format!("{} commas, dots, brackets and lines", bounds::SEPARATORS))
    }
}

impl FileLocation {
    /// A path or `builtin:NAME` from the command line.
    pub fn argument(text: &str) -> Parsed<Self> {
        Self::builtin(&Site::new("argument", text.to_owned()), text)
            .unwrap_or_else(|| Ok(Self::Disk(text.into())))
    }

    /// The overlay that `builtin:DRIVER` names, or all those of `builtin:vendors`.
    pub fn driver_overlays(text: &str) -> Option<Vec<Self>> {
        let name =
            spelling::normalize(text.trim().strip_prefix(BUILTIN)?.trim_end_matches(".toml"));
        let all = bundled_files().into_iter().filter(|path| path.starts_with(VENDORS));
        let all = all.map(|path| Self::Bundled(path.to_owned()));
        Some(Vec::from_iter(all.filter(|it| name == VENDORS || name == it.stem())))
            .filter(|it| !it.is_empty())
    }

    fn builtin(site: &Site, text: &str) -> Option<Parsed<Self>> {
        let name = text.strip_prefix(BUILTIN)?.trim_end_matches(".toml");
        let files = bundled_files();
        let named =
            files.iter().filter_map(|&path| Some((path.to_str()?.strip_suffix(".toml")?, path)));
        let (words, paths): (Vec<_>, Vec<_>) = named.unzip();
        let path = spelling::find(name, words.iter().copied().zip(paths));
        let unknown = || {
            let plans = Vec::from_iter(words.iter().copied().filter(|word| !word.contains('/')));
            let typed = spelling::shorten(&text[BUILTIN.len()..]);
            let problem = site.problem(format!("unknown bundled plan `{typed}`"));
            let hint =
                spelling::closest(name, &words).map(|word| format!("did you mean `{word}`?"));
            let problem = hint.iter().fold(problem, Problems::help);
            let drivers = Vec::from_iter(
                words.iter().filter_map(|it| it.strip_prefix(VENDORS)?.strip_prefix('/')),
            );
            problem.help(format!("the bundled plans are {}", plans.join(", "))).help(format!(
                "the bundled overlays are {}, or {VENDORS} for all",
                drivers.join(", ")
            ))
        };
        Some(path.map(|path| Self::Bundled(path.to_owned())).ok_or_else(unknown))
    }

    /// Whether `node`, in this file, is a pattern and not the name of one file.
    pub fn is_glob(&self, node: &Node) -> bool {
        let pattern = node.scalar().unwrap_or_default().trim().replace('\\', "/");
        pattern.contains(['*', '?', '[']) && !self.sibling(&pattern).exists()
    }

    /// The files that a path or glob in this file names, sorted. A glob never gives this file.
    pub fn find(&self, node: &Node) -> Parsed<Vec<Self>> {
        let pattern = node.string()?.replace('\\', "/");
        if let Some(builtin) = Self::builtin(&node.site, &pattern) {
            return builtin.map(|location| vec![location]);
        }
        let literal = self.sibling(&pattern);
        if !self.is_glob(node) {
            return Ok(vec![literal]);
        }
        let bad = |error: glob::PatternError| node.site.problem(format!("bad glob: {}", error.msg));
        let options = glob::MatchOptions {
            case_sensitive: true,
            require_literal_separator: true,
            require_literal_leading_dot: true,
        };
        let mut found: Vec<_> = match &literal {
            Self::Disk(_) => {
                let folder = glob::Pattern::escape(&self.folder().to_string_lossy());
                let pattern = Path::new(&folder).join(pattern);
                let paths = glob::glob_with(&pattern.to_string_lossy(), options).map_err(bad)?;
                let files = paths.filter(|path| !path.as_ref().is_ok_and(|path| !path.is_file()));
                let paths = files.take(bounds::FILES + 1).collect::<Result<Vec<_>, _>>();
                paths
                    .map_err(|error| node.site.problem(error))?
                    .into_iter()
                    .map(Self::Disk)
                    .collect()
            }
            Self::Bundled(pattern) => {
                let pattern = glob::Pattern::new(&pattern.to_string_lossy()).map_err(bad)?;
                let paths = bundled_files().into_iter();
                let paths = paths.filter(|path| pattern.matches_path_with(path, options));
                paths.map(|path| Self::Bundled(path.to_owned())).collect()
            }
        };
        found.retain(|location| location.identity() != self.identity());
        Ok(found)
    }

    /// The template that `node` names, which must be in this file's folder or below it.
    pub fn template(&self, node: &Node) -> Parsed<OwnTemplate> {
        let name = node.string()?.replace('\\', "/");
        let name = name.trim_start_matches("./").to_owned();
        if !Path::new(&name).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(node.site.problem("a template must be in its plan's folder, or below it"));
        }
        let template = self.sibling(&name);
        if !template.exists() {
            return Err(node.site.problem(format!("there is no file {template}")));
        }
        let folder = match self {
            Self::Disk(_) => Folder::Disk(absolute(&self.folder().join("."))),
            Self::Bundled(_) => Folder::Bundled(self.folder()),
        };
        Ok(OwnTemplate { folder: Some(folder), name, files: Default::default() })
    }

    fn path(&self) -> &Path {
        let (Self::Disk(path) | Self::Bundled(path)) = self;
        path
    }

    /// What this file's paths are relative to. For a link, that is the folder of its target.
    fn folder(&self) -> PathBuf {
        let file = match self {
            Self::Disk(path) if path.is_symlink() => absolute(path),
            _ => self.path().to_owned(),
        };
        file.parent().map(Path::to_owned).unwrap_or_default()
    }

    fn sibling(&self, relative: &str) -> Self {
        let path = self.folder().join(relative);
        match self {
            Self::Disk(_) => Self::Disk(path),
            Self::Bundled(_) => {
                Self::Bundled(path.components().fold(PathBuf::new(), push_component))
            }
        }
    }

    fn exists(&self) -> bool {
        match self {
            Self::Disk(path) => path.is_file(),
            Self::Bundled(path) => bundled::PLANS.get_file(path).is_some(),
        }
    }

    /// Equal for all the ways to name one file.
    pub fn identity(&self) -> Self {
        match self {
            Self::Disk(path) => Self::Disk(absolute(path)),
            Self::Bundled(_) => self.clone(),
        }
    }

    pub fn stem(&self) -> String {
        self.path().file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Parses the file's text, unless that takes the `input_size` of a run's files past its bounds.
    pub fn parse(&self, site: &Site, input_size: &mut InputSize) -> Parsed<Node> {
        let is_separator = |byte: &u8| matches!(byte, b',' | b'.' | b'[' | b'{' | b'\n');
        input_size.bytes += site.text().len();
        input_size.separators += site.text().bytes().filter(is_separator).count();
        match input_size.excess() {
            Some(excess) => Err(Problems::without_site(format!(
                "with {self}, the plans and overlays have more than {excess}"
            ))),
            None => Node::document(site),
        }
    }

    pub fn text(&self) -> Parsed<Site> {
        let name = self.to_string();
        let read = match self {
            Self::Disk(path) => text::read(path, bounds::FILE_BYTES),
            Self::Bundled(path) => bundled::text(&bundled::PLANS, path).map_err(Unreadable::Io),
        };
        match read {
            Ok(text) => Ok(Site::new(&name, text)),
            Err(Unreadable::NotText(text)) => {
                let start = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
                Err(Site::new(&name, text).part(start..start + 1).problem("this is not UTF-8 text"))
            }
            Err(error) => {
                let problem = Problems::without_site(format!("cannot read {self}: {error}"));
                Err(self.suggestion().iter().fold(problem, Problems::help))
            }
        }
    }

    /// Advice for a path that is no file.
    fn suggestion(&self) -> Option<String> {
        let (path, stem) = (self.path(), self.stem());
        if path.is_dir() {
            return Some(format!("name the files in it: {}", path.join("*.toml").display()));
        }
        let is_bundled = bundled::PLANS.contains(format!("{stem}.toml"));
        (is_bundled && !path.exists()).then(|| format!("the bundled plan is {BUILTIN}{stem}"))
    }
}

/// The text of the file that a command-line `argument` names.
pub fn read_text(argument: &str) -> Parsed<Site> {
    FileLocation::argument(argument)?.text()
}

/// Prints as the command line takes it.
impl std::fmt::Display for FileLocation {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Disk(path) => write!(f, "{}", path.display()),
            Self::Bundled(path) => {
                write!(f, "{BUILTIN}{}", path.to_string_lossy().replace('\\', "/"))
            }
        }
    }
}

/// With links resolved. A file that has no such path, like a pipe, keeps its own.
fn absolute(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// Follows one component of a bundled path, where there are no links.
fn push_component(mut path: PathBuf, component: Component) -> PathBuf {
    match component {
        Component::ParentDir => drop(path.pop()),
        Component::CurDir => {}
        _ => path.push(component),
    }
    path
}

fn bundled_files() -> Vec<&'static Path> {
    bundled::files(&bundled::PLANS).into_iter().map(|file| file.path()).collect()
}
