//! Causes: switches that each make the reference wrong in one way, as some driver might be.

use serde::{Deserialize, Serialize};

words! {
    /// One way of being wrong.
    ///
    /// Those from [`NotWritten`](Self::NotWritten) on concern commands, not conversions. They name
    /// failures in results, and change nothing that a `Reader` or a `Codec` gives.
    #[derive(strum::EnumMessage)]
    #[non_exhaustive]
    pub enum Cause {
        /// A missing alpha channel reads as 0.
        DefaultChannel,
        /// A layer halfway between two rounds away from zero.
        LayerRounding,
        /// The layer is truncated.
        LayerTruncated,
        /// A normalized sampler scales the layer too.
        LayerNormalized,
        /// The border's alpha is 0 for 1, or 1 for 0.
        BorderColor,
        /// Clamping to the border returns the edge texel.
        BorderAsEdge,
        /// Red and blue change places.
        SwappedChannels,
        /// A linear sampler returns the nearest texel.
        NearestForLinear,
        /// A linear sampler takes texel centres to lie at whole coordinates.
        HalfTexelShift,
        /// sRGB codes read as plain UNORM.
        SrgbNotDecoded,
        /// Colours are written to sRGB as plain UNORM.
        SrgbNotEncoded,
        /// sRGB texels are filtered, then decoded.
        FilteredBeforeDecoding,
        /// Signed codes read as unsigned.
        NoSignExtension,
        /// The most negative SNORM code reads as less than -1.
        SnormNotClamped,
        /// A negative coordinate is truncated, not floored.
        CoordinateTruncated,
        /// Mirrored repeat acts as repeat.
        MirrorAsRepeat,
        /// Every texel reads as one and the same value.
        ConstantTexel,
        /// A read ignores its level of detail.
        LodIgnored,
        /// A linear sampler without an addressing mode returns the border colour.
        LinearAsBorder,
        /// A linear sampler without an addressing mode blends the texel at its position with the next.
        LinearTapsLate,
        /// A write truncates where it should round.
        RoundingMode,
        /// A write wraps where it should saturate.
        NoSaturation,
        /// A write does not saturate a colour whose scaled value is too large for an `int`.
        HugeNotSaturated,
        /// A write turns infinity into the largest finite half.
        InfinityLost,
        /// A write below -1 stores the SNORM code of -1, not the lowest code.
        SnormSaturatesEarly,
        /// A write to a normalized type or to half is off by up to a whole code.
        WritePrecision,
        /// A texel that was written keeps its old value.
        NotWritten,
        /// An image made from host memory takes that memory to be tightly packed.
        HostPitches,
        /// An image made from host memory ignores that memory's slice pitch.
        HostSlicePitch,
        /// A copy within one image moves the wrong texels.
        CopyWithinImage,
        /// Host bytes around or between the rows of a transfer change.
        PaddingChanged,
        /// A host command counts bytes of a 1D buffer image where it should count texels.
        TexelsAsBytes,
        /// A mapping holds zeros in place of the texels.
        MapEmpty,
        /// A map puts a 1D array's layers one row pitch apart in the host's memory.
        MapLayers,
        /// A query gives the wrong width, height, depth or layer count.
        SizeQuery,
        /// A query gives the wrong order, type or element size.
        FormatQuery,
        /// A query gives the wrong row or slice pitch.
        PitchQuery,
        /// A query gives the wrong number of mip levels or samples.
        LevelsQuery,
        /// A query gives the wrong type, flags, size, context, properties or parent of a memory object.
        ObjectQuery,
        /// A map returns a wrong pitch, or a pointer to the wrong place in the host's memory.
        MapLayout,
        /// A command's timestamps are missing, out of order or too far apart.
        Timestamps,
        /// A required format is not listed.
        FormatMissing,
        /// A device limit is below the required minimum.
        LimitTooLow,
        /// An illegal call succeeds.
        NoError,
        /// A step finds a texel that an earlier step supplied, although another has replaced it.
        StaleTexel,
        /// A step finds a texel that a later step supplies.
        EarlyTexel,
        /// A step finds a texel that belongs to another place or object.
        MisplacedTexel,
        /// An event is running or complete before a gate that it waits for is open, or not complete after a wait.
        EventStatus,
        /// A kernel uses another of its images, or one that was its argument before.
        OtherImage,
        /// A kernel uses another of its samplers, or one that was its argument before.
        OtherSampler,
        /// A query gives the wrong mode, context or properties of a sampler.
        SamplerQuery,
        /// A query gives the wrong name, type or qualifier of a kernel's parameter.
        ParameterQuery,
        /// A device's extensions, features, limits or lists of formats disagree on what it supports.
        FeatureMismatch,
        /// An object's destructor callbacks are not called in the reverse of their order.
        CallbackOrder,
    }
}

impl Cause {
    /// Whether the reference computes the exact values that a driver with this fault returns. The
    /// other causes accept any value at the affected place, so different faults may match the same
    /// one.
    pub(crate) const fn is_modelled(self) -> bool {
        use Cause::*;
        !matches!(
            self,
            ConstantTexel
                | NotWritten
                | CopyWithinImage
                | PaddingChanged
                | MapEmpty
                | SizeQuery
                | FormatQuery
                | PitchQuery
                | LevelsQuery
                | ObjectQuery
                | MapLayout
                | Timestamps
                | FormatMissing
                | LimitTooLow
                | NoError
                | EventStatus
                | OtherImage
                | OtherSampler
                | SamplerQuery
                | ParameterQuery
                | FeatureMismatch
                | CallbackOrder
        ) && !self.is_of_sequences()
    }

    /// Whether it stands for a texel's whole value, so that no fault in that value can show.
    pub(crate) const fn hides_others(self) -> bool {
        use Cause::*;
        matches!(
            self,
            ConstantTexel
                | NotWritten
                | CopyWithinImage
                | MapEmpty
                | NoError
                | OtherImage
                | OtherSampler
        ) || self.is_of_sequences()
    }

    /// Whether it says only which step of a sequence a texel came from.
    pub(crate) const fn is_of_sequences(self) -> bool {
        matches!(self, Self::StaleTexel | Self::EarlyTexel | Self::MisplacedTexel)
    }

    /// What the driver does wrong, in words.
    pub fn meaning(self) -> &'static str {
        strum::EnumMessage::get_documentation(&self).unwrap_or_default()
    }
}

/// A set of [`Cause`]s. They compose; the empty set is a conforming device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Causes(u64);

impl Causes {
    /// Whether `cause` is switched on.
    pub const fn has(self, cause: Cause) -> bool {
        self.0 >> cause as u32 & 1 != 0
    }

    /// This set with `cause` switched on.
    #[must_use]
    pub const fn with(self, cause: Cause) -> Self {
        Self(self.0 | 1 << cause as u32)
    }

    /// The causes that are switched on.
    pub fn iter(self) -> impl Iterator<Item = Cause> {
        Cause::ALL.iter().copied().filter(move |&cause| self.has(cause))
    }
}

impl FromIterator<Cause> for Causes {
    fn from_iter<I: IntoIterator<Item = Cause>>(causes: I) -> Self {
        causes.into_iter().fold(Self::default(), Self::with)
    }
}
