//! The axes that a test can sweep. `axis_table.rs` describes each.

words! {
    /// A key that a test can sweep, in the order of IDs. Those after `To` are the keys of its table.
    /// `Step` is no key: it holds the kinds of step that a sequence has.
    pub enum PlanAxis {
        Op, Image, Order, Type, Size, MemFlags, Creation, Pitch, Mips, Level, Data, Profile, Blocking,
        UploadFrom, Subject, Access, Builtin, Images, Mix, Results, Parameters, Relaunch, Argument,
        Program,
        BuildOptions, LocalSize, Sampler, Samplers, Filter, Addressing, Coords, Jitter, MipFilter, Lod,
        LodClamp, Region, Recording, Using, Length, Step, To, ToImage, ToOrder, ToType, ToSize, ToOrigin,
    }
}

impl PlanAxis {
    /// The keys of `to`'s table.
    pub const TO_PARTS: [Self; 5] =
        [Self::ToImage, Self::ToOrder, Self::ToType, Self::ToSize, Self::ToOrigin];

    /// The key that sets it: in a test, or for the parts of `to`, in that table.
    pub fn key(self) -> &'static str {
        self.name().trim_start_matches("to_")
    }

    /// Whether its values are channel orders or types.
    pub fn is_format(self) -> bool {
        matches!(self, Self::Order | Self::Type | Self::ToOrder | Self::ToType)
    }
}
