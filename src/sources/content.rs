//! The text of a prompt or a result, which is measured far more often than it is read.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, Visitor};

use super::skim;

/// Text in a log, or a list of blocks of type `B`. Its bytes are not checked: a client that cuts a
/// result can leave half a character.
pub enum Content<'a, B> {
    Text(Written<'a>),
    Blocks(Vec<B>),
}

/// A string of a log. Most are only measured, so they are not decoded until they are read.
pub enum Written<'a> {
    Escaped(&'a [u8]),
    Decoded(Vec<u8>),
}

impl Written<'_> {
    /// The UTF-8 bytes that it stands for.
    pub fn size(&self) -> usize {
        match self {
            Self::Escaped(text) => skim::decoded_length(text),
            Self::Decoded(text) => text.len(),
        }
    }

    /// Good for comparing, and for a start that has no escape.
    pub fn raw(&self) -> &[u8] {
        match self {
            Self::Escaped(text) => text,
            Self::Decoded(text) => text,
        }
    }

    pub fn decoded(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Escaped(text) => skim::decode(text).into(),
            Self::Decoded(text) => text.into(),
        }
    }
}

impl<B> Default for Content<'_, B> {
    fn default() -> Self {
        Self::Blocks(Vec::new())
    }
}

impl<'de: 'a, 'a, B: Deserialize<'de>> Deserialize<'de> for Content<'a, B> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_bytes(ContentVisitor(std::marker::PhantomData))
    }
}

struct ContentVisitor<'a, B>(std::marker::PhantomData<Content<'a, B>>);

impl<'de: 'a, 'a, B: Deserialize<'de>> Visitor<'de> for ContentVisitor<'a, B> {
    type Value = Content<'a, B>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text or blocks")
    }

    fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
        Ok(Content::Text(Written::Escaped(bytes)))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        Ok(Content::Text(Written::Decoded(bytes.to_vec())))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, blocks: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(blocks)).map(Content::Blocks)
    }
}

/// A block of which only the text matters.
#[derive(Deserialize)]
pub struct TextBlock<'a> {
    #[serde(borrow, default)]
    text: Option<Content<'a, de::IgnoredAny>>,
}

/// Text, whole or in blocks.
pub type Prose<'a> = Content<'a, TextBlock<'a>>;

impl<'a, B> Content<'a, B> {
    pub fn text(&self) -> Option<&Written<'a>> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

impl<'a> Prose<'a> {
    pub fn pieces(&self) -> impl Iterator<Item = &Written<'a>> {
        let blocks = if let Self::Blocks(blocks) = self { &blocks[..] } else { &[] };
        self.text().into_iter().chain(blocks.iter().filter_map(|block| block.text.as_ref()?.text()))
    }
}
