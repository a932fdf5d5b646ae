//! The vectorized fast paths. Each verifies the common right results, and returns the indices of
//! the rest for the exact path to judge. It verifies nothing that the exact path rejects or notes.

mod level_check;
mod lookups;
mod plane;
mod read;
mod table;
mod write;

pub use lookups::Lookups;
pub(crate) use read::FastRead;
pub(crate) use write::WrittenTexels;

/// How many samples pass through each stage together, so that the stages' data stays in cache.
const CHUNK: usize = 256;

/// One word for each sample of a chunk.
type Plane = [u32; CHUNK];

/// The instruction set that the fast paths use. Results do not depend on it.
#[derive(Clone, Copy, Debug)]
pub struct Vectors(fearless_simd::Level);

impl Vectors {
    /// The widest that this processor has.
    pub fn best() -> Self {
        Self(fearless_simd::Level::new())
    }

    /// Each that this processor has, with its name, narrowest first.
    pub fn available() -> Vec<(&'static str, Self)> {
        use fearless_simd::Level;
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let levels = [
            ("baseline", Some(Level::baseline())),
            ("sse4.2", Level::new().as_sse4_2().map(Level::Sse4_2)),
            ("avx2", Level::new().as_avx2().map(Level::Avx2)),
            ("avx512", Level::new().as_avx512().map(Level::Avx512)),
        ];
        #[cfg(target_arch = "aarch64")]
        let levels = [("neon", Level::new().as_neon().map(Level::Neon))];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
        let levels = [("baseline", Some(Level::baseline()))];
        levels.into_iter().filter_map(|(name, level)| Some((name, Self(level?)))).collect()
    }
}

/// Appends the indices, from `start` on, that are not `verified`. The loop is branchless, since the
/// pattern is unpredictable.
#[inline(always)]
fn push_unverified(indices: &mut Vec<usize>, start: usize, verified: &[bool]) {
    if verified.iter().fold(true, |all, &verified| all & verified) {
        return;
    }
    let (mut unverified, mut count) = ([0; CHUNK], 0);
    for (index, &verified) in (start..).zip(verified) {
        unverified[count] = index;
        count += usize::from(!verified);
    }
    indices.extend_from_slice(&unverified[..count]);
}
