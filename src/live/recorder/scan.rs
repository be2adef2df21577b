//! Finds the usage in a copy of a response, in bounded memory and however it is cut into chunks.

use std::io::{self, Write};

use memchr::memmem;
use projections::ids::ModelId;
use projections::usage::Tokens;
use serde::Deserialize;

use crate::scripted::Api;

/// The longest event, or plain body, that is read. A longer one leaves the usage unknown.
const LIMIT: usize = 16 << 20;

/// An event, a message or a response, of either API.
#[derive(Deserialize)]
struct Item {
    #[serde(rename = "type")]
    kind: Option<String>,
    id: Option<String>,
    model: Option<ModelId>,
    usage: Option<Usage>,
    #[serde(alias = "response")]
    message: Option<Box<Item>>,
}

#[derive(Deserialize)]
struct Usage {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_creation: Option<Lifetimes>,
    input_tokens_details: Option<Details>,
}

#[derive(Deserialize)]
struct Lifetimes {
    ephemeral_1h_input_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct Details {
    cached_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
}

/// Counts are cumulative, so a later one replaces an earlier one.
#[derive(Default)]
struct Counts {
    input: Option<u64>,
    output: Option<u64>,
    read: Option<u64>,
    written: Option<u64>,
    written_1h: Option<u64>,
}

pub(super) struct Scanner {
    api: Api,
    streamed: bool,
    pending: Vec<u8>,
    counts: Counts,
    /// Whether the counts are the closing ones.
    settled: bool,
    pub id: Option<String>,
    pub model: Option<ModelId>,
}

impl Scanner {
    pub fn new(api: Api, streamed: bool) -> Self {
        let (pending, counts) = Default::default();
        Self { api, streamed, pending, counts, settled: false, id: None, model: None }
    }

    fn keep(&mut self, bytes: &[u8]) {
        self.pending.extend(&bytes[..bytes.len().min(LIMIT - self.pending.len())]);
    }

    fn read_pending(&mut self) {
        let json = self.pending.strip_prefix(b"data:").unwrap_or(&self.pending);
        let item = memmem::find(json, b"\"usage\"").map(|_| serde_json::from_slice(json));
        self.pending.clear();
        if let Some(Ok(item)) = item {
            self.read(item);
        }
    }

    fn read(&mut self, mut item: Item) {
        let opening = ["message_start", "response.created", "response.in_progress"];
        let is_opening = item.kind.as_deref().is_some_and(|kind| opening.contains(&kind));
        let item = item.message.take().map_or(item, |inner| *inner);
        self.id = item.id.or(self.id.take());
        self.model = item.model.or(self.model.take());
        let Some(usage) = item.usage else { return };
        let (details, old) = (usage.input_tokens_details.as_ref(), &self.counts);
        let read = details.and_then(|it| it.cached_tokens);
        let written = details.and_then(|it| it.cache_write_tokens);
        let written_1h = usage.cache_creation.and_then(|it| it.ephemeral_1h_input_tokens);
        self.counts = Counts {
            input: usage.input_tokens.or(old.input),
            output: usage.output_tokens.or(old.output),
            read: usage.cache_read_input_tokens.or(read).or(old.read),
            written: usage.cache_creation_input_tokens.or(written).or(old.written),
            written_1h: written_1h.or(old.written_1h),
        };
        self.settled = !is_opening;
    }

    /// The usage, unless the response lacked it or ended before its closing count.
    pub fn finish(&mut self) -> Option<Tokens> {
        self.read_pending();
        let Counts { input, output, read, written, written_1h } = self.counts;
        let (read, written) = (read.unwrap_or(0), written.unwrap_or(0));
        let input = match self.api {
            Api::Messages => input?,
            Api::Responses => input?.checked_sub(read)?.checked_sub(written)?,
        };
        let cache_write_1h = written_1h.unwrap_or(0).min(written);
        let tokens = Tokens {
            input,
            cache_read: read,
            cache_write_5m: written - cache_write_1h,
            cache_write_1h,
            output: output?,
            web_searches: 0,
        };
        self.settled.then_some(tokens)
    }
}

impl Write for Scanner {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut rest = bytes;
        while let Some(end) = memchr::memchr(b'\n', rest).filter(|_| self.streamed) {
            self.keep(&rest[..end]);
            self.read_pending();
            rest = &rest[end + 1..];
        }
        self.keep(rest);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Undoes a `Content-Encoding` on the way into `W`.
pub(super) enum Decoder<W: Write> {
    Plain(W),
    Gzip(Box<flate2::write::GzDecoder<W>>),
    Deflate(Box<flate2::write::ZlibDecoder<W>>),
    Brotli(Box<brotli_decompressor::DecompressorWriter<W>>),
    Zstd(zstd::stream::write::Decoder<'static, W>),
}

impl<W: Write> Decoder<W> {
    pub fn new(encoding: &str, sink: W) -> io::Result<Self> {
        Ok(match encoding.to_ascii_lowercase().as_str() {
            "gzip" => Self::Gzip(flate2::write::GzDecoder::new(sink).into()),
            "deflate" => Self::Deflate(flate2::write::ZlibDecoder::new(sink).into()),
            "br" => Self::Brotli(brotli_decompressor::DecompressorWriter::new(sink, 4096).into()),
            "zstd" => Self::Zstd(zstd::stream::write::Decoder::new(sink)?),
            _ => Self::Plain(sink),
        })
    }

    pub fn input(&mut self) -> &mut dyn Write {
        match self {
            Self::Plain(sink) => sink,
            Self::Gzip(decoder) => decoder,
            Self::Deflate(decoder) => decoder,
            Self::Brotli(decoder) => decoder,
            Self::Zstd(decoder) => decoder,
        }
    }

    /// The sink, with everything that can be decoded so far in it.
    pub fn output(&mut self) -> &mut W {
        // A cut stream leaves what came before the cut.
        let _ = self.input().flush();
        match self {
            Self::Plain(sink) => sink,
            Self::Gzip(decoder) => decoder.get_mut(),
            Self::Deflate(decoder) => decoder.get_mut(),
            Self::Brotli(decoder) => decoder.get_mut(),
            Self::Zstd(decoder) => decoder.get_mut(),
        }
    }
}
