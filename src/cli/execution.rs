//! The arguments of every command that runs cases.

use std::path::PathBuf;
use std::time::Duration;
use std::{env, thread};

use bytesize::ByteSize;
use clap::builder::RangedU64ValueParser;

use super::device_arg::DeviceArg;
use super::selection::SelectionArgs;
use crate::device::Device;
use crate::kernel::SpirvTools;
use crate::ops::Setting;
use crate::run::Capacity;
use crate::text::quoted;

pub const DEFAULT_TIMEOUT: f64 = 120.0;
const DEFAULT_MEMORY: u64 = 1 << 30;
const LEAST_MEMORY: u64 = 1 << 20;
const MOST_MEMORY: u64 = 1 << 44;

#[derive(Clone, Debug, clap::Args)]
pub struct ExecutionArgs {
    #[command(flatten)]
    pub device: DeviceArg,
    /// Ends a case after this long, unless its test has a `timeout`
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT, value_parser = seconds)]
    pub timeout: f64,
    /// The memory for all workers and their cases; it also bounds the sizes of images
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = bytes)]
    pub max_memory: u64,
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
    /// The most cases that run at once; on a CPU device, one for each worker unless --workers is given [default: the number of cores]
    #[arg(long, short, value_name = "N", value_parser = count())]
    jobs: Option<usize>,
    /// How many processes share the jobs [default: one on a GPU, else one for each 512MiB of --max-memory]
    #[arg(long, value_name = "N", value_parser = count())]
    workers: Option<usize>,
}

fn count() -> RangedU64ValueParser<usize> {
    (1..=1024).into()
}

impl ParallelArgs {
    pub fn capacity(&self, device: &Device, max_memory: u64) -> Capacity {
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        Capacity::for_device(
            device.device_type,
            self.jobs.unwrap_or_else(cores),
            self.workers,
            max_memory,
        )
    }
}

impl ExecutionArgs {
    /// The shell command that runs the `selection`, or its case with this `id`, in the same way again
    /// from the same working directory.
    pub fn rerun(&self, selection: &SelectionArgs, device: &str, id: Option<&str>) -> String {
        let program = env::args_os().next().unwrap_or("cltest".into());
        let arguments = [selection.rerun_arguments(), self.rerun_arguments(device)].concat();
        // An ID needs no quotes. It comes last, so that a summary can shorten later commands to
        // `... --case ID`.
        let case = id.map(|id| format!(" --case {id}")).unwrap_or_default();
        format!("{} run {}{case}", quoted([program]), quoted(arguments))
    }

    /// These arguments, with the `recorded` ones in place of those that are at their defaults.
    pub fn or(self, recorded: Self) -> Self {
        Self {
            device: DeviceArg { device: self.device.device.or(recorded.device.device) },
            timeout: if self.timeout == DEFAULT_TIMEOUT { recorded.timeout } else { self.timeout },
            max_memory: if self.max_memory == DEFAULT_MEMORY {
                recorded.max_memory
            } else {
                self.max_memory
            },
            pedantic: self.pedantic || recorded.pedantic,
            clang: self.clang.or(recorded.clang),
            llvm_spirv: self.llvm_spirv.or(recorded.llvm_spirv),
        }
    }

    pub fn setting(&self, device: Device, seed: u64) -> Setting {
        Setting {
            device,
            seed,
            max_memory: self.max_memory,
            spirv_tools: SpirvTools {
                clang: self.clang.clone(),
                llvm_spirv: self.llvm_spirv.clone(),
            },
        }
    }

    /// The unquoted arguments that run a case in the same way again, on the device `name`.
    pub fn rerun_arguments(&self, name: &str) -> Vec<String> {
        let mut words = vec!["--device".to_owned(), name.to_owned()];
        if self.max_memory != DEFAULT_MEMORY {
            let size = match self.max_memory % (1 << 20) {
                0 => format!("{}MiB", self.max_memory >> 20),
                _ => self.max_memory.to_string(),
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

pub fn seconds(text: &str) -> Result<f64, &'static str> {
    let seconds = text.trim().parse().ok().filter(|&s: &f64| s > 0.0 && s.is_finite());
    seconds.ok_or("give a number of seconds above 0, such as 30 or 0.5")
}

/// A bare number is seconds, as in `--timeout`.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let bare = seconds(text).ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration = bare.or_else(|| humantime::parse_duration(&text.trim().to_lowercase()).ok());
    duration.filter(|it| !it.is_zero()).ok_or("give a time above 0, such as 90s, 10m or 1h30m")
}

fn bytes(text: &str) -> Result<u64, &'static str> {
    match text.trim().parse() {
        Ok(ByteSize(bytes @ LEAST_MEMORY..=MOST_MEMORY)) => Ok(bytes),
        _ => Err("give a size from 1MiB to 16TiB, with its unit, such as 512MiB or 2GiB"),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_size_is_read_as_people_type_it() {
        for text in ["1.5GiB", " 1.5 gib ", "1536MiB", "1536Mi", "1610612736"] {
            assert_eq!(bytes(text), Ok(3 << 29), "{text}");
        }
        assert_eq!(bytes("2GB"), Ok(2_000_000_000));
        for text in ["", "512", "0GiB", "-1GiB", "1,5GiB", "GiB", "99999999999999999999GiB"] {
            assert!(bytes(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_gives_a_usable_value_or_an_error(
            text in r"[-+ ]?[0-9]{0,25}(\.[0-9]{0,9})?(e[0-9]{1,3})? ?([kKMGTE]i?B?|inf|nan|\PC)?"
        ) {
            prop_assert!(bytes(&text).ok().is_none_or(|bytes| bytes >= LEAST_MEMORY));
            prop_assert!(seconds(&text).ok().is_none_or(|s| s > 0.0 && s.is_finite()));
        }
    }
}
