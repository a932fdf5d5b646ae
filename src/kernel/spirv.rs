//! Compiles OpenCL C to SPIR-V, with clang and llvm-spirv.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};
use std::{env, fs, io};

use serde::{Deserialize, Serialize};

use super::Source;
use crate::device::Spirv;
use crate::plan::interface::Program;

/// How many modules a process keeps.
const MOST_KEPT: usize = 256;

/// A module, or why there is none.
pub type SpirvModule = Result<Arc<[u8]>, String>;

/// The tools that flags name. One that is not named is looked for on the path.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SpirvTools {
    pub clang: Option<PathBuf>,
    pub llvm_spirv: Option<PathBuf>,
    /// Takes their place in a worker on a board, which needs no tools.
    #[serde(skip)]
    pub on_host: Option<fn(&Source, Spirv) -> SpirvModule>,
}

impl SpirvTools {
    /// Compiles each source once.
    pub fn module(&self, source: &Source, target: Spirv) -> SpirvModule {
        static MODULES: LazyLock<Mutex<HashMap<Source, Arc<OnceLock<SpirvModule>>>>> =
            LazyLock::new(Mutex::default);
        let mut modules = MODULES.lock().unwrap_or_else(PoisonError::into_inner);
        if modules.len() > MOST_KEPT {
            modules.clear();
        }
        let slot = Arc::clone(modules.entry(source.clone()).or_default());
        drop(modules);
        let compile = || match self.on_host {
            Some(compile) => compile(source, target),
            None => self.compile(source, target),
        };
        slot.get_or_init(compile).clone()
    }

    /// llvm-spirv reads only what a clang of its own version writes, so both have the same suffix.
    fn find(&self) -> Result<[PathBuf; 2], String> {
        let suffixes = (10..=40).rev().map(|version| format!("-{version}")).chain([String::new()]);
        let suffixes = Vec::from_iter(suffixes);
        let suffix_of = |path: &PathBuf| {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            suffixes.iter().find(|suffix| name.ends_with(*suffix))
        };
        let of_named = self.clang.iter().chain(&self.llvm_spirv).filter_map(suffix_of);
        let tool = |named: &Option<PathBuf>, name: &str, suffix: &str| {
            named.clone().or_else(|| which::which(format!("{name}{suffix}")).ok())
        };
        let pairs = of_named.chain(&suffixes).map(|suffix| {
            [tool(&self.clang, "clang", suffix), tool(&self.llvm_spirv, "llvm-spirv", suffix)]
        });
        let mut found = [false; 2];
        for pair in pairs {
            found = [0, 1].map(|at| found[at] || pair[at].is_some());
            if let [Some(clang), Some(translator)] = pair {
                return Ok([clang, translator]);
            }
        }
        let missing = match found {
            [false, false] => "clang and llvm-spirv",
            [false, true] => "clang",
            [true, false] => "llvm-spirv",
            [true, true] => "clang and llvm-spirv of one version",
        };
        Err(format!("SPIR-V needs {missing} on the path; --clang and --llvm-spirv name them"))
    }

    fn compile(&self, source: &Source, Spirv { version, address_bits, .. }: Spirv) -> SpirvModule {
        let [clang, translator] = self.find()?;
        let in_words = |error: io::Error| {
            format!("cannot keep a SPIR-V module in {}: {error}", env::temp_dir().display())
        };
        let folder = tempfile::TempDir::with_prefix("cltest-spirv-").map_err(in_words)?;
        let [text, bitcode, module] =
            ["cl", "bc", "spv"].map(|it| folder.path().join("kernel").with_extension(it));
        fs::write(&text, &source.text).map_err(in_words)?;

        let target = if address_bits == 32 { "spir" } else { "spir64" };
        let version = if source.program == Program::Spirv14 { [1, 4] } else { version };
        let newest = format!("--spirv-max-version={}.{}", version[0], version[1]);
        let compile_with = |optimization: &str| {
            let mut compile = Command::new(&clang);
            compile.args(["-c", "-target", target, "-cl-std=CL1.2", optimization, "-emit-llvm"]);
            compile
                .args(["-Xclang", "-finclude-default-header"])
                .args(compiler_options(&source.options));
            run(&clang, compile.arg(&text).arg("-o").arg(&bitcode))?;
            run(
                &translator,
                Command::new(&translator).arg(&newest).arg(&bitcode).arg("-o").arg(&module),
            )
        };
        // Optimizing is the driver's work. But llvm-spirv 15 aborts on an unoptimized function that takes a sampler.
        compile_with("-O0").or_else(|_| compile_with("-O1"))?;
        fs::read(module).map(Arc::from).map_err(in_words)
    }
}

/// Those of the build options that OpenCL defines for its compiler. A vendor's own are for its driver.
fn compiler_options(options: &str) -> Vec<String> {
    let (mut kept, mut words) = (Vec::new(), shlex::Shlex::new(options));
    while let Some(word) = words.next() {
        match word.as_str() {
            "-D" | "-I" => kept.extend(words.next().map(|value| word + &value)),
            // clang knows no later version.
            _ if word.starts_with("-cl-std=CL3.") => kept.push("-cl-std=CL3.0".into()),
            _ if word.starts_with("-cl-nv-") || word.starts_with("-cl-intel-") => {}
            _ if ["-D", "-I", "-cl-"].iter().any(|start| word.starts_with(start)) => {
                kept.push(word)
            }
            _ => {}
        }
    }
    kept
}

/// The error is the tool's first line about one.
fn run(tool: &Path, command: &mut Command) -> Result<(), String> {
    let name = tool.file_name().unwrap_or_default().display();
    let output = command.stdin(Stdio::null()).output();
    let output = output.map_err(|error| format!("cannot run {name}: {error}"))?;
    let log = String::from_utf8_lossy(&output.stderr);
    let message =
        log.lines().find_map(|line| Some(line.split_once("error: ")?.1)).or(log.lines().next());
    match output.status.success() {
        true => Ok(()),
        false => Err(format!(
            "{name} cannot make SPIR-V of the kernel: {}",
            message.map_or_else(|| output.status.to_string(), String::from)
        )),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_opencls_own_options_reach_clang() {
        let options = "-D A='1 2' -DB -I inc -cl-std=CL3.1 -o stray -Xclang -load -cl-nv-verbose -cl-mad-enable";
        let kept = ["-DA=1 2", "-DB", "-Iinc", "-cl-std=CL3.0", "-cl-mad-enable"];
        assert_eq!(super::compiler_options(options), kept);
    }
}
