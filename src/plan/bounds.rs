//! The stated limits on plans and overlays. All are far above real use.

pub const FILE_BYTES: u64 = 4 << 20;
/// Plans and overlays in a run.
pub const FILES: usize = 1_000;
pub const INCLUDE_DEPTH: usize = 16;
/// In one file.
pub const TESTS: usize = 10_000;
/// The values of one axis, or the numbers of one pinned key.
pub const VALUES: usize = 100_000;
/// The values of all tests' axes and pinned keys together.
pub const ALL_VALUES: usize = 1_000_000;
/// The aliases of one file, and the values of one `to`.
pub const TABLES: usize = 256;
/// Along one axis of an image.
pub const LENGTH: usize = u32::MAX as usize;
/// In an image of a pinned size.
pub const TEXELS: usize = 1 << 40;
/// Extra pixels or rows of a pitch, and work-items along one axis of a group.
pub const PADDING: usize = 1 << 20;
pub const LEVELS: usize = 32;
/// In one kernel.
pub const IMAGES: usize = 1_024;
pub const REPEAT: usize = 1_000_000;
pub const TIMEOUT_SECONDS: f64 = 604_800.0;
/// In a run, all shards together.
pub const CASES: u64 = 5_000_000;
/// Combinations that are tried and left out while a run's cases are counted.
pub const DEAD_ENDS: u64 = 10_000_000;
