//! Turns the bytes of an answer into text, keeping whatever can be read of a damaged one.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::{Encoding, UTF_8};
use flate2::read::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};

use crate::call::Fault;

pub(crate) struct Body {
    pub text: String,
    /// Why `text` is not all that the server meant to send.
    pub damage: Option<Fault>,
}

impl Body {
    /// `compression` and `content_type` are the headers' values, in lower case.
    pub(super) fn decode(bytes: &[u8], compression: &str, content_type: &str, cap: usize) -> Self {
        let (mut bytes, mut damage) = (Cow::Borrowed(bytes), None);
        for method in compression.rsplit(',').map(str::trim) {
            if !matches!(method, "" | "identity") && !bytes.is_empty() {
                let mut plain = Vec::new();
                damage = damage.or(decompress(&bytes, method, cap, &mut plain).err());
                bytes = plain.into();
            }
        }
        let label = content_type.split(';').find_map(|part| part.trim().strip_prefix("charset="));
        let named = label.and_then(|it| Encoding::for_label(it.trim_matches('"').as_bytes()));
        let (text, encoding, malformed) = named.unwrap_or(UTF_8).decode(&bytes);
        let invalid = || Fault::transient(format!("the answer is not valid {}", encoding.name()));
        Self { text: text.into_owned(), damage: damage.or_else(|| malformed.then(invalid)) }
    }
}

/// reqwest's own decompression is a feature of the whole build, and would also change how the
/// engine downloads models. We ask for none, but some servers compress whatever is asked.
fn decompress(bytes: &[u8], method: &str, cap: usize, plain: &mut Vec<u8>) -> Result<(), Fault> {
    let invalid = || Fault::transient(format!("the answer is not valid {method}"));
    let reader: Box<dyn Read> = match method {
        "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(bytes)),
        // Servers send `deflate` both with zlib's header and without.
        "deflate" if bytes[0] & 0x0f == 8 => Box::new(ZlibDecoder::new(bytes)),
        "deflate" => Box::new(DeflateDecoder::new(bytes)),
        "br" => Box::new(brotli_decompressor::Decompressor::new(bytes, 4096)),
        "zstd" => Box::new(ruzstd::decoding::StreamingDecoder::new(bytes).map_err(|_| invalid())?),
        _ => {
            return Err(Fault::transient(format!(
                "the answer has the unknown Content-Encoding `{method}`; have the server send \
                 gzip, deflate, br, zstd or none"
            )));
        }
    };
    reader.take(cap as u64 + 1).read_to_end(plain).map_err(|_| invalid())?;
    if plain.len() > cap { Err(too_long(cap)) } else { Ok(()) }
}

pub(crate) fn too_long(cap: usize) -> Fault {
    Fault::transient(format!(
        "the answer is longer than {cap} bytes; raise `max_reply_bytes` if that is normal"
    ))
}
