//! Arithmetic that the conversion rules share: ulps, halves and the sRGB curves.

use half::f16;

/// The smallest half that is not subnormal.
pub(crate) const HALF_MIN: f64 = 1.0 / 16384.0;

/// The spacing of floats with `bits` of fraction at `x`, down to the subnormals below `smallest`.
fn spacing(x: f64, bits: u32, smallest: f64) -> f64 {
    const EXPONENT: u64 = 0x7FF << 52;
    f64::from_bits(x.abs().max(smallest).to_bits() & EXPONENT) / f64::from(1u32 << bits)
}

/// The spacing of `f32`s at the exact value `x`.
pub(crate) fn ulp(x: f64) -> f64 {
    spacing(x, 23, f32::MIN_POSITIVE.into())
}

/// The spacing of halves at the exact value `x`.
pub(crate) fn half_ulp(x: f64) -> f64 {
    spacing(x, 10, HALF_MIN)
}

/// The bits of the half nearest to `x`, ties to even.
pub fn half_rte(x: f32) -> u16 {
    f16::from_f32(x).to_bits()
}

/// The bits of `x` rounded toward zero to a half. No finite value becomes infinite.
pub fn half_rtz(x: f32) -> u16 {
    let nearest = f16::from_f32(x);
    nearest.to_bits() - u16::from(nearest.to_f32().abs() > x.abs())
}

/// The linear value of an sRGB-encoded `s`. \[C: Conversion Rules for sRGBA and sBGRA Images\]
pub fn srgb_decode(s: f64) -> f64 {
    if s <= 0.04045 { s / 12.92 } else { ((s + 0.055) / 1.055).powf(2.4) }
}

/// The sRGB encoding of a linear `x`, which is first clamped to 0..1.
pub fn srgb_encode(x: f64) -> f64 {
    let x = x.clamp(0.0, 1.0);
    if x < 0.003_130_8 { 12.92 * x } else { 1.055 * x.powf(1.0 / 2.4) - 0.055 }
}
