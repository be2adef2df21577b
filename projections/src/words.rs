//! Enums that are words.

use serde::Deserialize;

/// Declares an enum that is one kebab-case word in JSON and on screen.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $variant:ident),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        pub enum $name { $($(#[$note])* $variant),* }
    };
}
pub(crate) use words;

/// Lets people type an enum's names into a file in any letter case.
#[macro_export]
macro_rules! any_case {
    ($name:ident) => {
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                $crate::words::variant_in_any_case(from)
            }
        }
    };
}

#[doc(hidden)]
pub fn variant_in_any_case<'de, D: serde::Deserializer<'de>, T>(from: D) -> Result<T, D::Error>
where
    T: strum::VariantArray + Copy + Into<&'static str>,
{
    if !from.is_human_readable() {
        let found = T::VARIANTS.get(u32::deserialize(from)? as usize);
        return found.copied().ok_or_else(|| serde::de::Error::custom("no such variant"));
    }
    let text = String::deserialize(from)?;
    let name = |variant: &T| -> &'static str { (*variant).into() };
    let found = T::VARIANTS.iter().find(|it| name(it).eq_ignore_ascii_case(text.trim()));
    found.copied().ok_or_else(|| {
        let names: Vec<_> = T::VARIANTS.iter().map(name).collect();
        serde::de::Error::custom(format!("`{text}` is not one of {}", names.join(", ")))
    })
}
