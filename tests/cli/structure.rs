//! The shape of the source tree and of the package.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

use crate::support::{Finish, repo};

/// The top-level modules, in the order of `lib.rs`.
fn layers() -> Vec<String> {
    let root = fs::read_to_string(repo("src/lib.rs")).unwrap();
    let names =
        root.lines().filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod "));
    names.map(|name| name.trim_end_matches(';').into()).collect()
}

/// What is wrong with the imports in `code`, which belongs to `layers[own]`.
fn breaches(layers: &[String], own: usize, code: &str) -> Vec<String> {
    let mut forbidden: Vec<_> =
        layers[own + 1..].iter().map(|later| format!("crate::{later}")).collect();
    if !["command", "opencl"].contains(&layers[own].as_str()) {
        forbidden.extend(["opencl3::".into(), "cl3::".into()]);
    }
    // A group of imports from the root would hide its modules from this search.
    let groups = code.split("crate::{").skip(1).filter_map(|rest| rest.split_once('}'));
    let grouped = groups
        .flat_map(|(group, _)| group.split(','))
        .map(|name| format!("crate::{}\n", name.trim()));
    let code = code.to_owned() + &grouped.collect::<String>();
    forbidden.retain(|path| code.contains(path));
    forbidden
}

#[test]
fn each_module_imports_only_from_those_above_it() {
    let layers = layers();
    assert!(layers.len() > 10);
    for (own, name) in layers.iter().enumerate() {
        let patterns = [format!("src/{name}.rs"), format!("src/{name}/**/*.rs")];
        let files = patterns
            .iter()
            .flat_map(|pattern| glob::glob(repo(pattern).to_str().unwrap()).unwrap());
        let files: Vec<_> = files.map(Result::unwrap).collect();
        assert!(!files.is_empty(), "{name}");
        for file in files {
            let found = breaches(&layers, own, &fs::read_to_string(&file).unwrap());
            assert!(found.is_empty(), "{} uses {found:?}", file.display());
        }
    }
}

#[test]
fn an_import_from_below_is_seen() {
    let layers = ["reference", "plan", "opencl"].map(String::from);
    assert_eq!(breaches(&layers, 0, "use crate::plan::Suite;"), ["crate::plan"]);
    assert_eq!(breaches(&layers, 0, "use crate::{reference, opencl};"), ["crate::opencl"]);
    assert_eq!(breaches(&layers, 1, "use crate::reference; cl3::finish()"), ["cl3::"]);
}

/// A word, a punctuation mark, or a bracketed group, whose text is `()`, `[]` or `{}`.
struct Token {
    text: String,
    inner: Vec<Token>,
}

impl Token {
    fn is_cfg_test(&self) -> bool {
        let [name, arguments] = &self.inner[..] else { return false };
        name.text == "cfg" && matches!(&arguments.inner[..], [only] if only.text == "test")
    }
}

fn is_letter(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Takes tokens from `code` up to its end or a closing bracket, and leaves out comments and quoted
/// literals. `syn` would do this too, but as a dev-dependency it makes `cargo test` build every
/// derive macro a second time.
fn tokenize(code: &mut &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    while let Some(first) = code.chars().next() {
        if let Some(length) = comment_or_literal(code) {
            *code = &code[length..];
            continue;
        }
        let word = code.find(|it| !is_letter(it)).unwrap_or(code.len());
        let (text, rest) = code.split_at(word.max(first.len_utf8()));
        *code = rest;
        match ["()", "[]", "{}"].into_iter().find(|pair| pair.contains(first)) {
            Some(pair) if pair.ends_with(first) => break,
            Some(pair) => tokens.push(Token { text: pair.into(), inner: tokenize(code) }),
            None if first.is_whitespace() => {}
            None => tokens.push(Token { text: text.into(), inner: Vec::new() }),
        }
    }
    tokens
}

/// The length of the comment, string or character that `code` starts with.
fn comment_or_literal(code: &str) -> Option<usize> {
    for (open, close) in [("//", "\n"), ("/*", "*/"), ("r\"", "\""), ("r#\"", "\"#")] {
        if let Some(rest) = code.strip_prefix(open) {
            return Some(rest.find(close).map_or(code.len(), |end| open.len() + end + close.len()));
        }
    }
    let quote = match code.chars().take(3).collect::<Vec<_>>()[..] {
        [quote @ '"', ..] | [quote @ '\'', '\\', _] | [quote @ '\'', _, '\''] => quote,
        _ => return None,
    };
    let mut is_escaped = false;
    let end = code[1..].find(|character| {
        let is_end = character == quote && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        is_end
    });
    end.map(|end| end + 2)
}

/// A path as its segments: `["super", "plan", "Suite"]`.
type Segments = Vec<String>;

/// What one module declares and mentions, outside `#[cfg(test)]`.
#[derive(Default)]
struct Module {
    /// Relative to `src/`.
    file: String,
    /// The path of each name that a `use` brings in.
    bindings: BTreeMap<String, Segments>,
    /// The `x` of each `use x::*`.
    globs: Vec<Segments>,
    /// The names of its own items.
    items: BTreeSet<String>,
    /// The paths in its code and in its private `use`s.
    paths: Vec<Segments>,
}

/// The modules of a crate, by their paths from its root.
///
/// It works on tokens, so it sees into macros. It knows no types, so a method call is no import.
struct Crate(BTreeMap<Segments, Module>);

impl Crate {
    fn new(read: &dyn Fn(&str) -> Option<String>) -> Self {
        let mut modules = Self(BTreeMap::new());
        modules.load(&[], read);
        modules
    }

    fn load(&mut self, at: &[String], read: &dyn Fn(&str) -> Option<String>) {
        let stem = if at.is_empty() { "lib".into() } else { at.join("/") };
        let files = [format!("{stem}.rs"), format!("{stem}/mod.rs")];
        let (code, file) = files.into_iter().find_map(|it| Some((read(&it)?, it))).expect(&stem);
        self.0.insert(at.to_vec(), Module { file, ..Module::default() });
        self.scan(at, &tokenize(&mut code.as_str()), read);
    }

    fn scan(&mut self, at: &[String], tokens: &[Token], read: &dyn Fn(&str) -> Option<String>) {
        let words = Vec::from_iter(tokens.iter().map(|token| token.text.as_str()));
        let mut next = 0;
        while next < tokens.len() {
            let (before, rest) = words.split_at(next);
            let length_to = |ends: &[&str]| {
                rest.iter().position(|it| ends.contains(it)).map_or(rest.len(), |end| end + 1)
            };
            let module = self.0.get_mut(at).unwrap();
            next += match (rest, &tokens[next..]) {
                (["#", "[]", ..], [_, attribute, ..]) if attribute.is_cfg_test() => {
                    length_to(&[";", "{}"])
                }
                (["mod", name, ";", ..], _) => {
                    self.load(&[at, &[name.to_string()]].concat(), read);
                    3
                }
                (["mod", name, "{}", ..], [_, _, body, ..]) => {
                    let (child, file) = ([at, &[name.to_string()]].concat(), module.file.clone());
                    self.0.insert(child.clone(), Module { file, ..Module::default() });
                    self.scan(&child, &body.inner, read);
                    3
                }
                (["use", first, ..], tokens) if *first != "<" => {
                    let is_public = matches!(before, [.., "pub"] | [.., "pub", "()"]);
                    module.add_use(&[], &tokens[1..length_to(&[";"]) - 1], is_public);
                    length_to(&[";"])
                }
                (["pub", "()", ..], _) => 2,
                (["const", "fn", ..], _) => 1,
                (
                    ["struct" | "enum" | "trait" | "type" | "fn" | "const" | "static", name, ..],
                    _,
                ) => {
                    module.items.insert(name.to_string());
                    1
                }
                (["{}" | "()" | "[]", ..], [group, ..]) => {
                    self.scan(at, &group.inner, read);
                    1
                }
                ([first, ..], _) if first.starts_with(is_letter) => {
                    let more = rest[1..].chunks(3).take_while(|it| matches!(it, [":", ":", _]));
                    let path = [rest[0]].into_iter().chain(more.map(|it| it[2]));
                    let path = Vec::from_iter(path.map(String::from));
                    let length = 3 * path.len() - 2;
                    let is_member = path.len() == 1 && before.last() == Some(&".");
                    module.paths.extend((!is_member).then_some(path));
                    length
                }
                _ => 1,
            };
        }
    }

    /// The module that `path` names, or that defines the item it names, as seen from the module `at`.
    /// `None` for a local variable or another crate's item.
    fn resolve(&self, at: &[String], path: &[String]) -> Option<Segments> {
        let Some((name, rest)) = path.split_first() else { return Some(at.to_vec()) };
        let (module, child) = (&self.0[at], [at, &path[..1]].concat());
        // `pub use diff::diff` gives a function the name of its module.
        let is_child = self.0.contains_key(&child);
        let binding = module.bindings.get(name).filter(|_| !is_child || rest.is_empty());
        match (name.as_str(), binding) {
            ("crate", _) => self.resolve(&[], rest),
            ("super", _) => self.resolve(at.split_last()?.1, rest),
            ("self", _) => self.resolve(at, rest),
            (_, Some(target)) if is_child || target[0] != *name => {
                self.resolve(at, &[target, rest].concat())
            }
            _ if is_child => self.resolve(&child, rest),
            _ if module.items.contains(name) => Some(at.to_vec()),
            _ => module.globs.iter().filter(|glob| glob[0] != *name).find_map(|glob| {
                let source = self.resolve_glob(at, glob)?;
                self.0[&source].items.contains(name).then_some(source)
            }),
        }
    }

    /// The module whose items `use glob::*` brings in. A glob of an enum's variants has none.
    fn resolve_glob(&self, at: &[String], glob: &[String]) -> Option<Segments> {
        let is_module = glob.last()?.starts_with(char::is_lowercase);
        is_module.then(|| self.resolve(at, glob))?
    }

    /// The other files that each file imports from.
    fn imports(&self) -> BTreeMap<&str, BTreeSet<&str>> {
        let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
        for (at, module) in &self.0 {
            // A lone word that is also the name of a child module is a variable.
            let is_import = |path: &&Segments| {
                path.len() > 1
                    || module.bindings.contains_key(&path[0])
                    || !self.0.contains_key(&[&at[..], path].concat())
            };
            let sources =
                module.paths.iter().filter(is_import).filter_map(|it| self.resolve(at, it));
            let files = sources.map(|source| self.0[&source].file.as_str());
            imports.entry(&*module.file).or_default().extend(files.filter(|it| *it != module.file));
        }
        imports
    }
}

impl Module {
    /// Takes in the `tree` of a `use`, which follows the segments `prefix`.
    fn add_use(&mut self, prefix: &[String], tree: &[Token], is_public: bool) {
        let words =
            Vec::from_iter(tree.iter().map(|token| token.text.clone()).filter(|word| word != ":"));
        let (mut path, alias) = match &words[..] {
            [] => return,
            [path @ .., keyword, alias] if keyword == "as" => {
                ([prefix, path].concat(), Some(alias))
            }
            path => ([prefix, path].concat(), None),
        };
        let last = path.pop_if(|last| ["{}", "*", "self"].contains(&last.as_str()));
        if let Some(group) = tree.last().filter(|token| token.text == "{}") {
            for branch in group.inner.split(|token| token.text == ",") {
                self.add_use(&path, branch, is_public);
            }
            return;
        }
        if last.is_some_and(|last| last == "*") {
            self.globs.push(path.clone());
        } else {
            self.bindings.insert(alias.or(path.last()).unwrap().clone(), path.clone());
        }
        self.paths.extend((!is_public).then_some(path));
    }
}

/// One cycle, as `a.rs -> b.rs -> a.rs`, for each import that closes one in a depth-first search.
fn cycles(imports: &BTreeMap<&str, BTreeSet<&str>>) -> Vec<String> {
    let (mut found, mut visited) = (Vec::new(), BTreeSet::new());
    let mut stack = Vec::from_iter(imports.keys().rev().map(|&file| vec![file]));
    while let Some(chain) = stack.pop() {
        let (file, importers) = chain.split_last().unwrap();
        if let Some(start) = importers.iter().position(|importer| importer == file) {
            found.push(chain[start..].join(" -> "));
        } else if visited.insert(*file) {
            stack.extend(imports[file].iter().map(|&next| [&chain[..], &[next]].concat()));
        }
    }
    found
}

#[test]
fn no_file_imports_in_a_circle() {
    let modules = Crate::new(&|file| fs::read_to_string(repo(&format!("src/{file}"))).ok());
    let imports = modules.imports();
    assert!(imports["cli/run.rs"].contains("run/supervisor.rs"));
    let found = cycles(&imports);
    assert!(found.is_empty(), "these files import in a circle:\n{}", found.join("\n"));
}

#[test]
fn a_circle_is_seen_however_its_imports_are_written() {
    // `a` imports from `b`, and `b` holds the code under test.
    let cycles_with = |parent: &str, b: &str| {
        let files = BTreeMap::from([
            ("lib.rs", "mod m;".to_owned()),
            ("m/mod.rs", format!("mod a; mod b; pub use a::A; pub use b::*; struct M; {parent}")),
            ("m/a.rs", "use super::B; pub struct A; pub fn f() {}".to_owned()),
            ("m/b.rs", format!("pub struct B; {b}")),
        ]);
        cycles(&Crate::new(&|file| files.get(file).cloned()).imports())
    };
    for b in [
        "use crate::m::a::A;",
        "use super::a::*;",
        "use super::A as Other;",
        "use crate::{m::{M, a::{self, f}}};",
        "use crate::m; fn g(_: m::A) {}",
        "fn g() { super::a::f() }",
        r#"fn g<'a>() { ['"', '}', '\'']; r"\"; super::a::f() }"#,
        "fn g() { assert!(crate::m::A::new()) }",
        "mod inner { use super::super::A; }",
    ] {
        assert_eq!(cycles_with("", b), ["m/a.rs -> m/b.rs -> m/a.rs"], "{b}");
    }
    for b in [
        "use super::M;",
        "// use super::A;",
        r#"const S: &str = "\" super::A";"#,
        "#[cfg(test)] mod tests { use crate::m::A; }",
    ] {
        assert_eq!(cycles_with("fn g(b: u8) {}", b), [""; 0], "{b}");
    }
    assert_eq!(cycles_with("use b::B;", "pub(super) fn g() {}"), [""; 0]);
    for parent in ["use b::B;", "fn g() { b::B::new() }", "fn g(_: B) {}", "fn g(_: A) {}"] {
        assert_eq!(cycles_with(parent, "use super::M;").len(), 1, "{parent}");
    }
}

#[test]
fn the_package_holds_every_file_that_the_binary_embeds() {
    let mut command = Command::new(env!("CARGO"));
    let listed = command
        .current_dir(repo(""))
        .args(["package", "--list", "--allow-dirty", "--offline"])
        .exits(0)
        .stdout;
    for folder in ["plans", "templates", "kernels", "src"] {
        for path in glob::glob(repo(&format!("{folder}/**/*.*")).to_str().unwrap()).unwrap() {
            let path = path.unwrap();
            let path = path.strip_prefix(repo("")).unwrap().to_str().unwrap();
            assert!(listed.lines().any(|line| line == path), "{path}");
        }
    }
}

#[test]
fn the_architecture_quotes_the_files_that_it_links() {
    let page = fs::read_to_string(repo("docs/architecture.md")).unwrap();
    let parts = Vec::from_iter(page.split("```rust\n"));
    assert!(parts.len() > 3);
    for pair in parts.windows(2) {
        let file = pair[0].rsplit_once("](../").unwrap().1.split_once(')').unwrap().0;
        let quoted = pair[1].lines().next().unwrap();
        assert!(fs::read_to_string(repo(file)).unwrap().contains(quoted), "{file} lacks {quoted}");
    }
}
