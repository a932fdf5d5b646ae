//! Enums whose variants are words in plans, IDs and results.

/// Declares an enum that prints, parses and serializes as its variants' `snake_case` names.
macro_rules! words {
    ($(#[$meta:meta])* $visibility:vis enum $name:ident { $($variants:tt)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[strum(serialize_all = "snake_case")]
        #[serde(rename_all = "snake_case")]
        $(#[$meta])*
        $visibility enum $name { $($variants)* }

        #[allow(dead_code)]
        impl $name {
            /// Every value, in the order of declaration.
            pub const ALL: &'static [Self] = <Self as strum::VariantArray>::VARIANTS;

            /// The word for this value in plans and results.
            pub fn name(self) -> &'static str {
                self.into()
            }
        }
    };
}
