//! Behaviour on which the specification is silent or disagrees with itself.

words! {
    /// Disputed behaviour: accepted and counted, and a failure only in a pedantic run.
    #[derive(strum::EnumMessage)]
    #[non_exhaustive]
    pub enum Note {
        /// Writing exactly -1.0 to an SNORM channel stored the most negative code.
        SnormLowestCode,
        /// NaN or infinity written to a normalized channel became neither 0 nor saturated.
        NonFiniteWrite,
        /// A subnormal half was read as zero.
        SubnormalHalfFlushed,
        /// The border's alpha is 1 in an order with an `x` channel.
        OpaqueBorder,
        /// A transfer put the layers of a 1D array one row pitch apart, not one slice pitch.
        SlicePitchIgnored,
        /// A transfer or copy changed the bits of a NaN.
        NanBitsChanged,
        /// A pitch query returned more than the image was created with.
        LargerPitch,
        /// A device limit is below the specification's table, but not the Khronos CTS's.
        LowLimit,
        /// A map of an image over a buffer is not in the host's memory that the buffer uses.
        MapOutsideHostMemory,
        /// A map of a 1D buffer image did not give a slice pitch of 0.
        MapSlicePitch,
        /// Gradients selected another mip level than the longer of them does.
        GradientLevel,
        /// A context's reference count did not return to where it was once its image was released.
        ContextReferences,
    }
}

impl Note {
    /// What the driver did, in words.
    pub fn meaning(self) -> &'static str {
        strum::EnumMessage::get_documentation(&self).unwrap_or_default()
    }
}
