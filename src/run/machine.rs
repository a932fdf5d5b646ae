//! The machine that workers run on, and what it has room for.

use std::{env, fmt, thread};

use serde::{Deserialize, Serialize};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// The default of `--max-memory`, on a machine with twice as much.
pub const DEFAULT_MEMORY: u64 = 1 << 30;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Machine {
    pub name: String,
    system: String,
    architecture: String,
    pub cores: usize,
    /// In bytes; 0 if it is not known.
    memory: u64,
    address_bits: u32,
}

impl Machine {
    /// As far as this process may use it.
    pub fn here() -> Self {
        let system = System::new_with_specifics(
            RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
        );
        let memory = |system: System| {
            system.cgroup_limits().map_or(system.total_memory(), |it| it.total_memory)
        };
        Self {
            name: gethostname::gethostname().to_string_lossy().into(),
            system: env::consts::OS.into(),
            architecture: env::consts::ARCH.into(),
            cores: thread::available_parallelism().map_or(1, usize::from),
            memory: system.map_or(0, memory),
            address_bits: usize::BITS,
        }
    }

    /// At most half of its memory. It is a power of two, so that images keep their sizes when a new
    /// kernel leaves a little more or less.
    pub fn default_memory(&self) -> u64 {
        (self.memory / 2)
            .checked_ilog2()
            .map_or(DEFAULT_MEMORY, |bits| DEFAULT_MEMORY.min(1 << bits))
    }

    /// A quarter of a process's address space, which the driver and its compiler need too.
    pub fn most_memory(&self) -> u64 {
        1 << self.address_bits.saturating_sub(2)
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({} {})", self.name, self.architecture, self.system)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_machine_has_a_smaller_default() {
        let mib =
            |mib: u64| Machine { memory: mib << 20, ..Machine::default() }.default_memory() >> 20;
        assert_eq!([0, 480, 1900, 2048, 65536].map(mib), [1024, 128, 512, 1024, 1024]);
        assert!(Machine::here().memory > 0);
        assert_eq!(Machine { address_bits: 32, ..Machine::default() }.most_memory(), 1 << 30);
    }
}
