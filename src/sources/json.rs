//! Field types for other programs' JSON, where a field may be null or change its type between
//! versions without making the record useless.

use std::borrow::Cow;
use std::fmt;

use projections::ids::Millis;
use serde::de::{self, Deserialize, Deserializer, IgnoredAny, Visitor};

/// No real request or output comes near this, and sums of it cannot overflow.
pub const LARGEST_COUNT: u64 = 1 << 40;
const LONGEST_ID: usize = 200;

/// A string, borrowed where possible. Any other value, and an empty string, is absent.
#[derive(Debug, Clone, Default)]
pub struct Text<'a>(Option<Cow<'a, str>>);

impl Text<'_> {
    pub fn get(&self) -> Option<&str> {
        self.0.as_deref().filter(|text| !text.is_empty())
    }

    pub fn is(&self, text: &str) -> bool {
        self.get() == Some(text)
    }

    /// An id or a model's name. Longer text is something else, and is never stored.
    pub fn id(&self) -> Option<&str> {
        self.get().filter(|text| text.len() <= LONGEST_ID)
    }

    pub fn time(&self) -> Option<Millis> {
        Millis::parse(self.get()?)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(TextVisitor).map(Text)
    }
}

struct TextVisitor;

macro_rules! absent {
    ($($method:ident: $kind:ty),*) => {
        $(fn $method<E>(self, _: $kind) -> Result<Self::Value, E> {
            Ok(None)
        })*
    };
}

impl<'de> Visitor<'de> for TextVisitor {
    type Value = Option<Cow<'de, str>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Some(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Some(text.to_owned().into()))
    }

    fn visit_string<E>(self, text: String) -> Result<Self::Value, E> {
        Ok(Some(text.into()))
    }

    absent!(visit_bool: bool, visit_u64: u64, visit_i64: i64, visit_f64: f64);

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| None)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, fields: A) -> Result<Self::Value, A::Error> {
        IgnoredAny.visit_map(fields).map(|_| None)
    }
}

/// A count. Null is zero, and `10.0` is ten.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(try_from = "Option<f64>")]
pub struct Number(pub u64);

impl TryFrom<Option<f64>> for Number {
    type Error = &'static str;

    fn try_from(number: Option<f64>) -> Result<Self, Self::Error> {
        let number = number.unwrap_or_default();
        (0.0..=LARGEST_COUNT as f64)
            .contains(&number)
            .then_some(Self(number as u64))
            .ok_or("not a count")
    }
}
