//! The stated limits on plans and overlays. All are far above real use.

pub const FILE_BYTES: u64 = 16 << 20;
/// A saved device.
pub const DEVICE_BYTES: u64 = 4 << 20;
/// Of all plans and overlays in a run.
pub const ALL_BYTES: usize = 64 << 20;
/// The commas, dots, opening brackets and line ends of all plans and overlays in a run. The memory
/// that parsing takes grows with these, not with the length of strings.
pub const SEPARATORS: usize = 4_000_000;
/// Plans and overlays in a run.
pub const FILES: usize = 1_000;
/// How often a file is named by `include` or `overlays` in a run, with each match of a glob.
pub const REFERENCES: usize = 20_000;
pub const INCLUDE_DEPTH: usize = 16;
/// In one file.
pub const TESTS: usize = 10_000;
/// The values of one axis, or the numbers of one pinned key.
pub const VALUES: usize = 100_000;
/// The values of all tests and rules together. A default counts for each test.
pub const ALL_VALUES: usize = 1_000_000;
/// This many bytes of text count as one value.
pub const BYTES_PER_VALUE: usize = 64;
/// One value of `build_options`, and a test's `vars`. Each case has a copy.
pub const CASE_TEXT_BYTES: usize = 64 << 10;
/// The aliases of one file, and the values of one `to`, `requires` or `expect_error`.
pub const TABLES: usize = 256;
/// In a run.
pub const ALIASES: usize = 1_024;
/// Along one axis of an image.
pub const LENGTH: usize = u32::MAX as usize;
/// In an image of a pinned size.
pub const TEXELS: u64 = 1 << 40;
/// Extra pixels or rows of a pitch, and work-items along one axis of a group.
pub const PADDING: usize = 1 << 20;
pub const LEVELS: usize = 32;
/// The images of one kernel, or its samplers.
pub const ARGUMENTS: usize = 1_024;
pub const REPEAT: usize = 1_000_000;
pub const TIMEOUT_SECONDS: f64 = 604_800.0;
/// In a run, all shards together.
pub const CASES: u64 = 5_000_000;
/// Combinations that are tried and left out while a run's cases are counted.
pub const DEAD_ENDS: u64 = 10_000_000;
/// The tests that `check` expands again, under one device's overlay after another.
pub const CHECKED_TESTS: usize = 4 * TESTS;
/// The cases of those tests.
pub const CHECKED_CASES: u64 = 4 * CASES;
/// In one sequence, with those that it records.
pub const STEPS: usize = 1_000;
/// In one sequence.
pub const OBJECTS: usize = 64;
pub const QUEUES: usize = 16;
/// The steps of all the written sequences of a run, each of which is checked while cases are counted.
pub const ALL_STEPS: u64 = 2_000_000;
