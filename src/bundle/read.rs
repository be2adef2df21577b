//! Reading a bundle from a stranger, in bounded time and memory.

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use projections::chain::Head;
use projections::event::Entry;
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::Events;
use super::schema;
use super::verify::Flaw;
use crate::error::{Error, Result};

const MIB: u64 = 1 << 20;
const LARGEST_BUNDLE: u64 = 1024 * MIB;
/// The limit on one event, and on all that is not an event.
const LARGEST_PART: u64 = 4 * MIB;
/// Real bundles pack to about a quarter of their size.
const HIGHEST_RATIO: u64 = 100;
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
/// 32 MiB, the window of `zstd -20`. Decoding takes that much memory.
const LARGEST_WINDOW_LOG: u32 = 25;

/// A bundle as far as it could be read.
#[derive(Default)]
pub(super) struct Parsed {
    /// Its fields, with an empty list of events.
    pub frame: Map<String, Value>,
    /// The events, up to the first that does not belong in the chain.
    pub events: Events,
    pub head: Head,
    pub flaw: Option<Flaw>,
}

pub(super) fn read(path: &Path) -> Result<Parsed> {
    let unusable = |error: io::Error| {
        Error::usage("bundle-unreadable", format!("Cannot read the bundle: {error}."))
            .path(path)
            .hint("Check the path.")
    };
    let file = std::fs::File::open(path).map_err(unusable)?;
    let size = file.metadata().map_err(unusable)?.len();
    let mut file = BufReader::new(file);
    let packed = file.fill_buf().map_err(unusable)?.starts_with(&ZSTD_MAGIC);
    let (input, limit): (Box<dyn Read>, _) = if packed {
        let mut decoder = zstd::Decoder::with_buffer(file)?;
        decoder.window_log_max(LARGEST_WINDOW_LOG)?;
        (Box::new(decoder), LARGEST_BUNDLE.min(LARGEST_PART + size.saturating_mul(HIGHEST_RATIO)))
    } else {
        (Box::new(file), LARGEST_BUNDLE)
    };
    let mut parsed = Parsed::default();
    let outcome = match size {
        0..=LARGEST_BUNDLE => parse(input, limit, &mut parsed),
        _ => Err(format!("is larger than {} MiB", LARGEST_BUNDLE / MIB)),
    };
    if let Err(cause) = outcome {
        parsed.flaw.get_or_insert(Flaw::new("/", cause));
    }
    Ok(parsed)
}

fn parse(input: impl Read, limit: u64, parsed: &mut Parsed) -> Result<(), String> {
    let part = Cell::new(0);
    let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(input);
    let metered = BufReader::new(Metered { input: decoded, left: limit, part: &part });
    let mut json = serde_json::Deserializer::from_reader(metered);
    let read = de::Deserializer::deserialize_map(&mut json, Fields(Reader { parsed, part: &part }));
    read.and_then(|()| json.end()).map_err(|error| match error.classify() {
        serde_json::error::Category::Eof => "is cut short".to_owned(),
        serde_json::error::Category::Io => format!("cannot be read: {}", io::Error::from(error)),
        _ => format!("is not a bundle: {error}"),
    })
}

/// Fails once the whole, or the part being parsed, has outgrown its limit.
struct Metered<'a, R> {
    input: R,
    left: u64,
    part: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        self.part.set(self.part.get() + count as u64);
        if self.part.get() > LARGEST_PART {
            return Err(io::Error::other(format!(
                "one part of it is larger than {} MiB",
                LARGEST_PART / MIB
            )));
        }
        let too_large = || {
            io::Error::other(format!(
                "it unpacks to over {HIGHEST_RATIO} times its size or {} MiB",
                LARGEST_BUNDLE / MIB
            ))
        };
        self.left = self.left.checked_sub(count as u64).ok_or_else(too_large)?;
        Ok(count)
    }
}

struct Reader<'a> {
    parsed: &'a mut Parsed,
    part: &'a Cell<u64>,
}

struct Fields<'a>(Reader<'a>);

impl<'de> Visitor<'de> for Fields<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<(), A::Error> {
        while let Some(name) = fields.next_key::<String>()? {
            let value = match name.as_str() {
                "events" => {
                    fields.next_value_seed(&mut self.0).map(|()| Value::Array(Vec::new()))?
                }
                _ => fields.next_value()?,
            };
            if self.0.parsed.frame.insert(name, value).is_some() {
                return Err(de::Error::custom("a field appears twice"));
            }
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Reader<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for &mut Reader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of events")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let outside_events = self.part.replace(0);
        while let Some(entry) = entries.next_element::<Value>()? {
            if self.parsed.flaw.is_none() {
                self.parsed.flaw = self.take(&entry).err();
                self.part.set(0);
            } else if self.parsed.frame.contains_key("ruleVersion") {
                // Otherwise read on a little, since an unsupported version outranks any flaw.
                return Err(de::Error::custom("stopped at a flaw"));
            }
        }
        self.part.set(outside_events);
        Ok(())
    }
}

impl Reader<'_> {
    fn take(&mut self, value: &Value) -> Result<(), Flaw> {
        let index = self.parsed.events.0.len();
        schema::check_entry(index, value)?;
        // Only one spelling of a header is hashed, so no other may pass.
        let entry = Entry::deserialize(value)
            .ok()
            .filter(|entry| serde_json::to_value(entry).is_ok_and(|it| it == *value));
        let entry = entry.ok_or_else(|| Flaw::event(index, "its header is malformed"))?;
        let body = entry.body.as_deref().map(str::as_bytes);
        self.parsed.head.advance(&entry.header, body).map_err(|cause| Flaw::event(index, cause))?;
        self.parsed.events.0.push(entry);
        Ok(())
    }
}
