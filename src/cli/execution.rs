//! The arguments of every command that runs cases.

use std::env;
use std::path::PathBuf;

use bytesize::ByteSize;
use clap::builder::RangedU64ValueParser;

use super::device_arg::{DeviceArg, OpenedDevice};
use super::output;
use super::selection::SelectionArgs;
use super::status::CliError;
use super::units::{bytes, seconds};
use crate::device::Device;
use crate::kernel::SpirvTools;
use crate::ops::Setting;
use crate::run::{Capacity, DEFAULT_MEMORY, Machine};
use crate::shell::{Shell, quoted};

pub const DEFAULT_TIMEOUT: f64 = 120.0;

#[derive(Clone, Debug, clap::Args)]
pub struct ExecutionArgs {
    #[command(flatten)]
    pub device: DeviceArg,
    /// Ends a case after this long, unless its test has a `timeout`
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT, value_parser = seconds)]
    pub timeout: f64,
    /// The host memory that all of the run's processes may own; it also bounds the sizes of images [default: 1GiB, or less on a machine with under 2GiB]
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    max_memory: Option<u64>,
    /// Fails a case that shows disputed behaviour
    #[arg(long)]
    pub pedantic: bool,
    /// The compiler for `program = "spirv"` [default: the newest on the path that has an llvm-spirv]
    #[arg(long, value_name = "FILE", value_parser = executable)]
    pub clang: Option<PathBuf>,
    /// The translator for `program = "spirv"` [default: the one on the path with clang's version]
    #[arg(long, value_name = "FILE", value_parser = executable)]
    pub llvm_spirv: Option<PathBuf>,
}

/// The arguments of the commands that run many cases at once.
#[derive(Clone, Debug, clap::Args)]
pub struct ParallelArgs {
    /// The most cases that run at once; on a CPU device, one for each worker unless --workers is given [default: the cores of the device's machine]
    #[arg(long, short, value_name = "N", value_parser = count())]
    jobs: Option<usize>,
    /// How many processes share the jobs [default: up to four on a GPU, else one for each 512MiB of --max-memory]
    #[arg(long, value_name = "N", value_parser = count())]
    workers: Option<usize>,
}

fn count() -> RangedU64ValueParser<usize> {
    (1..=1024).into()
}

impl ParallelArgs {
    pub fn capacity(&self, setting: &Setting, machine: &Machine) -> Capacity {
        let jobs = self.jobs.unwrap_or(machine.cores);
        Capacity::for_device(setting.device.device_type, jobs, self.workers, setting.max_memory)
    }
}

impl ExecutionArgs {
    /// Opens the device, and fits `--max-memory` to its machine.
    pub fn open(&mut self, trace: bool) -> Result<OpenedDevice, CliError> {
        let mut opened = self.device.open(trace)?;
        if opened.launcher.is_remote() {
            // A board that is lost must come back with the same driver.
            opened.launcher.fingerprint(&opened.device)?;
        }
        let (default, most) =
            (opened.launcher.machine.default_memory(), opened.launcher.machine.most_memory());
        if self.max_memory > Some(most) {
            output::note(&format!(
                "note: --max-memory is {}, the most for a 32-bit program",
                ByteSize(most)
            ));
        }
        // A rerun must have the same sizes, so it names any value that might be another.
        let bytes = self.max_memory.unwrap_or(default).min(most);
        self.max_memory = (bytes != DEFAULT_MEMORY || default != DEFAULT_MEMORY).then_some(bytes);
        Ok(opened)
    }

    pub fn max_memory(&self) -> u64 {
        self.max_memory.unwrap_or(DEFAULT_MEMORY)
    }

    /// The shell command that runs the `selection`, or its case with this `id`, in the same way again
    /// from the same working directory.
    pub fn rerun(&self, selection: &SelectionArgs, device: &str, id: Option<&str>) -> String {
        let program = env::args_os().next().unwrap_or("cltest".into());
        let arguments = [selection.rerun_arguments(), self.rerun_arguments(device)].concat();
        // An ID needs no quotes. It comes last, so that a summary can shorten later commands to
        // `... --case ID`.
        let case = id.map(|id| format!(" --case {id}")).unwrap_or_default();
        format!(
            "{} run {}{case}",
            Shell::HERE.quote_program(&program.to_string_lossy()),
            quoted(arguments)
        )
    }

    /// These arguments, with the `recorded` ones in place of those that are at their defaults.
    pub fn or(self, recorded: Self) -> Result<Self, CliError> {
        self.device.remote.require_if_in(&recorded.device.remote)?;
        Ok(Self {
            device: DeviceArg {
                device: self.device.device.or(recorded.device.device),
                ..self.device
            },
            timeout: if self.timeout == DEFAULT_TIMEOUT { recorded.timeout } else { self.timeout },
            max_memory: self.max_memory.or(Some(recorded.max_memory.unwrap_or(DEFAULT_MEMORY))),
            pedantic: self.pedantic || recorded.pedantic,
            clang: self.clang.or(recorded.clang),
            llvm_spirv: self.llvm_spirv.or(recorded.llvm_spirv),
        })
    }

    pub fn setting(&self, device: Device, seed: u64) -> Setting {
        Setting {
            device,
            seed,
            max_memory: self.max_memory(),
            spirv_tools: SpirvTools {
                clang: self.clang.clone(),
                llvm_spirv: self.llvm_spirv.clone(),
                on_host: None,
            },
        }
    }

    /// The unquoted arguments that run a case in the same way again, on the device `name`.
    pub fn rerun_arguments(&self, name: &str) -> Vec<String> {
        let mut words = self.device.remote.rerun_arguments();
        words.extend(["--device".to_owned(), name.to_owned()]);
        if let Some(bytes) = self.max_memory {
            let size = if bytes % (1 << 20) == 0 {
                format!("{}MiB", bytes >> 20)
            } else {
                bytes.to_string()
            };
            words.extend(["--max-memory".to_owned(), size]);
        }
        if self.timeout != DEFAULT_TIMEOUT {
            words.extend(["--timeout".to_owned(), self.timeout.to_string()]);
        }
        words.extend(self.pedantic.then(|| "--pedantic".to_owned()));
        for (flag, tool) in [("--clang", &self.clang), ("--llvm-spirv", &self.llvm_spirv)] {
            words
                .extend(tool.iter().flat_map(|path| [flag.to_owned(), path.display().to_string()]));
        }
        words
    }
}

fn executable(text: &str) -> Result<PathBuf, &'static str> {
    which::which(text).map_err(|_| "give the path of a program, or the name of one on the path")
}
