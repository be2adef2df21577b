//! A serde reader for log lines of which most is skipped.
//!
//! An import wants a few short fields from lines that are mostly long strings, and spends its time
//! getting past those. This reader jumps from quote to quote and only balances the brackets of what
//! it skips. It reports no cause for a failure: `serde_json` then reads the line, and has the last
//! word.
//!
//! A string that is asked for as bytes is lent as it was written, escapes included.

use serde::de::{self, Deserialize, DeserializeSeed, Visitor};

/// Deeper values that are not skipped are left to `serde_json`, which has its own limit.
const DEEPEST: u8 = 24;

#[derive(Debug, thiserror::Error)]
#[error("not read")]
pub struct Doubt;

impl de::Error for Doubt {
    fn custom<T: std::fmt::Display>(_: T) -> Self {
        Self
    }
}

pub fn from_slice<'de, T: Deserialize<'de>>(line: &'de [u8]) -> Result<T, Doubt> {
    let mut skim = Skim { line, at: 0, depth: 0 };
    let value = T::deserialize(&mut skim)?;
    if skim.peek().is_ok() { Err(Doubt) } else { Ok(value) }
}

struct Skim<'de> {
    line: &'de [u8],
    at: usize,
    depth: u8,
}

impl<'de> Skim<'de> {
    /// The next byte that is not white space.
    #[inline]
    fn peek(&mut self) -> Result<u8, Doubt> {
        loop {
            match *self.line.get(self.at).ok_or(Doubt)? {
                b' ' | b'\t' | b'\r' | b'\n' => self.at += 1,
                byte => return Ok(byte),
            }
        }
    }

    #[inline]
    fn eat(&mut self, wanted: u8) -> Result<bool, Doubt> {
        let found = self.peek()? == wanted;
        self.at += usize::from(found);
        Ok(found)
    }

    #[inline]
    fn expect(&mut self, wanted: u8) -> Result<(), Doubt> {
        self.eat(wanted)?.then_some(()).ok_or(Doubt)
    }

    /// What stands between a string's quotes.
    #[inline]
    fn string(&mut self) -> Result<&'de [u8], Doubt> {
        self.expect(b'"')?;
        let start = self.at;
        loop {
            let quote = self.at + memchr::memchr(b'"', &self.line[self.at..]).ok_or(Doubt)?;
            self.at = quote + 1;
            let text = &self.line[start..quote];
            if text.iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 0 {
                return Ok(text);
            }
        }
    }

    /// A short string without escapes, which is what keys, ids and times are.
    #[inline]
    fn plain_string(&mut self) -> Option<&'de [u8]> {
        const ONES: u64 = u64::MAX / 255;
        let rest = self.line.get(self.at + 1..)?;
        for (word, offset) in rest.as_chunks().0.iter().take(8).zip((0..).step_by(8)) {
            // The lowest set bit marks the first byte of the word that equals `byte`.
            let first = |byte: u8| {
                let differences = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
                differences.wrapping_sub(ONES) & !differences & (ONES << 7)
            };
            let stops = first(b'"') | first(b'\\');
            if stops != 0 {
                let end = offset + stops.trailing_zeros() as usize / 8;
                return (rest[end] == b'"').then(|| {
                    self.at += end + 2;
                    &rest[..end]
                });
            }
        }
        None
    }

    /// A number, `true`, `false` or `null`.
    #[inline]
    fn word(&mut self) -> &'de [u8] {
        let rest = &self.line[self.at..];
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        let word = &rest[..rest.iter().take_while(is_part).count()];
        self.at += word.len();
        word
    }

    #[inline]
    fn scalar<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, Doubt> {
        let (rest, mut number, mut digits) = (&self.line[self.at..], 0u64, 0);
        while let Some(digit @ b'0'..=b'9') = rest.get(digits).filter(|_| digits < 18) {
            (number, digits) = (number * 10 + u64::from(digit - b'0'), digits + 1);
        }
        if digits > 0 && matches!(rest.get(digits), Some(b',' | b'}' | b']' | b' ')) {
            self.at += digits;
            return visitor.visit_u64(number);
        }
        match self.word() {
            b"null" => visitor.visit_unit(),
            b"true" => visitor.visit_bool(true),
            b"false" => visitor.visit_bool(false),
            other => {
                let number = serde_json::from_slice::<serde_json::Number>(other);
                number
                    .and_then(|it| de::Deserializer::deserialize_any(it, visitor))
                    .map_err(|_| Doubt)
            }
        }
    }

    fn skip(&mut self) -> Result<(), Doubt> {
        let mut open = 0usize;
        loop {
            match self.peek()? {
                b'"' if self.plain_string().is_some() => {}
                b'"' => _ = self.string()?,
                b'{' | b'[' => (open, self.at) = (open + 1, self.at + 1),
                b'}' | b']' if open > 0 => (open, self.at) = (open - 1, self.at + 1),
                b',' | b':' if open > 0 => self.at += 1,
                _ => _ = self.scalar(de::IgnoredAny)?,
            }
            if open == 0 {
                return Ok(());
            }
        }
    }

    /// Visits the items from an opening bracket to `close`.
    fn nested<T>(
        &mut self,
        close: u8,
        visit: impl FnOnce(Items<'_, 'de>) -> Result<T, Doubt>,
    ) -> Result<T, Doubt> {
        (self.at, self.depth) = (self.at + 1, self.depth + 1);
        if self.depth > DEEPEST {
            return Err(Doubt);
        }
        let value = visit(Items { skim: self, close, first: true })?;
        self.depth -= 1;
        self.expect(close).map(|()| value)
    }
}

impl<'de> de::Deserializer<'de> for &mut Skim<'de> {
    type Error = Doubt;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Doubt> {
        match self.peek()? {
            b'{' => self.nested(b'}', |items| visitor.visit_map(items)),
            b'[' => self.nested(b']', |items| visitor.visit_seq(items)),
            b'"' => {
                let start = self.at;
                let text = match self.plain_string() {
                    Some(plain) => plain,
                    None if self.string()?.contains(&b'\\') => {
                        return visitor.visit_string(
                            serde_json::from_slice(&self.line[start..self.at])
                                .map_err(|_| Doubt)?,
                        );
                    }
                    None => &self.line[start + 1..self.at - 1],
                };
                visitor.visit_borrowed_str(str::from_utf8(text).map_err(|_| Doubt)?)
            }
            _ => self.scalar(visitor),
        }
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Doubt> {
        if self.peek()? == b'{' {
            self.nested(b'}', |items| visitor.visit_map(items))
        } else {
            Err(Doubt)
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Doubt> {
        if self.peek()? != b'n' {
            return visitor.visit_some(self);
        }
        if self.word() == b"null" { visitor.visit_none() } else { Err(Doubt) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Doubt> {
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Doubt> {
        if self.peek()? != b'"' {
            return Err(Doubt);
        }
        match self.plain_string() {
            Some(key) => visitor.visit_borrowed_bytes(key),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Doubt> {
        if self.peek()? == b'"' {
            visitor.visit_borrowed_bytes(self.string()?)
        } else {
            self.deserialize_any(visitor)
        }
    }

    #[inline]
    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Doubt> {
        self.skip().and_then(|()| visitor.visit_unit())
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string byte_buf unit unit_struct seq tuple tuple_struct map enum
    }
}

struct Items<'a, 'de> {
    skim: &'a mut Skim<'de>,
    close: u8,
    first: bool,
}

impl<'de> Items<'_, 'de> {
    #[inline]
    fn next<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Doubt> {
        if self.skim.peek()? == self.close {
            return Ok(None);
        }
        if !std::mem::take(&mut self.first) {
            self.skim.expect(b',')?;
        }
        seed.deserialize(&mut *self.skim).map(Some)
    }
}

impl<'de> de::SeqAccess<'de> for Items<'_, 'de> {
    type Error = Doubt;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Doubt> {
        self.next(seed)
    }
}

impl<'de> de::MapAccess<'de> for Items<'_, 'de> {
    type Error = Doubt;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Doubt> {
        self.next(seed)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Doubt> {
        self.skim.expect(b':')?;
        seed.deserialize(&mut *self.skim)
    }
}

/// The length that a string has once its escapes are decoded.
pub fn decoded_length(written: &[u8]) -> usize {
    let count = |byte| memchr::memchr_iter(byte, written).count();
    static RARE: std::sync::LazyLock<[memchr::memmem::Finder<'_>; 2]> =
        std::sync::LazyLock::new(|| ["\\\\", "\\u"].map(memchr::memmem::Finder::new));
    if RARE.iter().all(|escape| escape.find(written).is_none()) {
        return written.len() - count(b'\\');
    }
    decode(written).len()
}

/// A string's bytes with its escapes decoded. Half of a surrogate pair takes three.
pub fn decode(written: &[u8]) -> Vec<u8> {
    let quoted = [b"\"", written, b"\""].concat();
    serde_json::from_slice::<bstr::BString>(&quoted).map_or_else(|_| written.to_vec(), Into::into)
}
