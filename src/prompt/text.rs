//! Reading a text file however it was saved, and refusing what is not text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use rustc_hash::FxHashSet;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::InputError;

/// The first bytes of documents that people mistake for text files.
const DOCUMENTS: [(&[u8], &str); 4] = [
    (b"PK\x03\x04", "a Word, Excel or zip file"),
    (b"\xD0\xCF\x11\xE0", "a Word or Excel file"),
    (b"%PDF-", "a PDF file"),
    (b"{\\rtf1", "a rich text (RTF) file"),
];

/// On fewer letters than this the detector takes Western text for its neighbours' code pages.
const LETTERS_TO_TRUST_A_GUESS: usize = 8;

/// Reads a text file, or stdin for "-", in any common encoding, to composed accents and `\n`.
pub(crate) fn read_text(path: &Path, max_bytes: u64) -> Result<String, InputError> {
    let name = name_of(path);
    let bytes = read_at_most(path, max_bytes.saturating_add(1)).map_err(|error| {
        InputError(match error.kind() {
            io::ErrorKind::NotFound => format!("{name} does not exist; check the path"),
            _ if path.is_dir() => format!("{name} is a folder; name a file in it"),
            _ => format!("cannot read {name}: {error}"),
        })
    })?;
    if bytes.len() as u64 > max_bytes {
        return Err(too_large(&name, max_bytes));
    }
    let text = decode(&bytes)
        .map_err(|cause| InputError(format!("{name} {cause}; save it as plain text in UTF-8")))?;
    // DOS tools end a file with Ctrl-Z.
    Ok(normalise(text.trim_end_matches('\u{1a}')))
}

/// Composed accents, `\n` line ends and no byte order marks: the form in which text is compared.
pub(crate) fn normalise(text: &str) -> String {
    // CR CR LF is what a CRLF file becomes when Windows converts it a second time.
    let text = text.replace('\u{feff}', "").replace("\r\r\n", "\n");
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if is_nfc(&text) { text } else { text.nfc().collect() }
}

pub(super) fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
}

pub(super) fn too_large(name: &str, max_bytes: u64) -> InputError {
    let limit = match max_bytes % (1 << 20) {
        0 => format!("{} MiB", max_bytes >> 20),
        _ => format!("{max_bytes} bytes"),
    };
    InputError(format!("{name} is over the limit of {limit}; check that it is the right file"))
}

fn read_at_most(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    source.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The text, or what is wrong with the file, as the rest of a sentence about it.
pub(super) fn decode(bytes: &[u8]) -> Result<String, String> {
    if let Some((_, kind)) = DOCUMENTS.iter().find(|(start, _)| bytes.starts_with(start)) {
        return Err(format!("is {kind}"));
    }
    let text = match Encoding::for_bom(bytes) {
        Some((encoding, _)) if encoding == UTF_8 => Some(utf8(bytes)?),
        Some((encoding, _)) => {
            let damaged = "is damaged: it starts as UTF-16 but does not go on so";
            Some(strictly(encoding, bytes).ok_or(damaged)?)
        }
        None if looks_binary(bytes) => unmarked_utf16(bytes),
        None if is_mostly_utf8(bytes) => Some(utf8(bytes)?),
        None => Some(legacy(bytes)),
    };
    text.filter(|text| !looks_binary(text.as_bytes()))
        .ok_or_else(|| "holds binary data, or text in an unknown encoding".into())
}

fn looks_binary(bytes: &[u8]) -> bool {
    let controls = bytes.iter().filter(|byte| matches!(byte, 1..=8 | 14..=25 | 28..=31)).count();
    bytes.contains(&0) || controls > 2 + bytes.len() / 20
}

/// A few stray bytes in UTF-8 must not turn all its accents into Windows-1252 nonsense.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let (mut sound, mut stray) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        sound += chunk.valid().chars().filter(|letter| !letter.is_ascii()).count();
        stray += usize::from(!chunk.invalid().is_empty());
    }
    sound >= stray
}

fn utf8(bytes: &[u8]) -> Result<String, String> {
    str::from_utf8(bytes).map(str::to_owned).map_err(|error| {
        let line = 1 + bytes[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
        format!("mixes UTF-8 with another encoding on line {line}")
    })
}

fn strictly(encoding: &'static Encoding, bytes: &[u8]) -> Option<String> {
    encoding.decode_without_bom_handling_and_without_replacement(bytes).map(Into::into)
}

/// Text in any script holds some ASCII, if only line ends, and the wrong byte order holds less.
fn unmarked_utf16(bytes: &[u8]) -> Option<String> {
    let ascii = |text: &String| text.chars().filter(char::is_ascii).count();
    let zeros = bytes.iter().filter(|&&byte| byte == 0).count();
    // UTF-8 with a stray NUL also decodes as UTF-16, to nonsense.
    let is_damaged_utf8 = zeros * 20 < bytes.len()
        && str::from_utf8(bytes).is_ok_and(|text| !looks_binary(text.replace('\0', "").as_bytes()));
    [UTF_16BE, UTF_16LE]
        .into_iter()
        .filter_map(|encoding| strictly(encoding, bytes))
        .max_by_key(ascii)
        .filter(|text| !is_damaged_utf8 && ascii(text) > 0)
}

/// Windows-1252, unless the text is clearly in another code page.
fn legacy(bytes: &[u8]) -> String {
    let western = WINDOWS_1252.decode_without_bom_handling(bytes).0;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    let letters: FxHashSet<char> = western.chars().collect();
    strictly(detector.guess(None, Utf8Detection::Deny), bytes)
        .filter(|guess| {
            let foreign = guess.chars().filter(|letter| !letters.contains(letter));
            foreign.count() >= LETTERS_TO_TRUST_A_GUESS
        })
        .unwrap_or_else(|| western.into_owned())
}
