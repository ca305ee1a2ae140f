//! Reading a text file however it was saved, and refusing what is not text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use rustc_hash::FxHashSet;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::InputError;
use crate::terminal;

/// The first bytes of documents that people mistake for text files.
const DOCUMENTS: [(&[u8], &str); 4] = [
    (b"PK\x03\x04", "a Word, Excel or zip file"),
    (b"\xD0\xCF\x11\xE0", "a Word or Excel file"),
    (b"%PDF-", "a PDF file"),
    (b"{\\rtf1", "a rich text (RTF) file"),
];

/// The detector's hint for "expect Windows-1252", which it takes as a Western country's domain.
const WESTERN: &[u8] = b"fr";

/// Reads a text file, or stdin for "-", in any common encoding, to composed accents and `\n`.
pub(crate) fn read_text(path: &Path, max_bytes: u64) -> Result<String, InputError> {
    let name = name_of(path);
    let bytes = read_at_most(path, max_bytes.saturating_add(1))
        .map_err(|error| unreadable(path, &error))?;
    if bytes.len() as u64 > max_bytes {
        return Err(too_large(&name, max_bytes));
    }
    let text = decode(&bytes)
        .map_err(|cause| InputError(format!("{name} {cause}; save it as plain text in UTF-8")))?;
    // DOS tools end a file with Ctrl-Z.
    Ok(normalise(text.trim_end_matches('\u{1a}')))
}

pub(crate) fn unreadable(path: &Path, error: &io::Error) -> InputError {
    let name = name_of(path);
    InputError(match error.kind() {
        _ if !terminal::may_quote() && !is_safe_to_show(&name) && !path.exists() => {
            "a file that was named does not exist, and its name is not shown because it may be a \
             prompt or a secret; give the path of a file, not its text"
                .to_owned()
        }
        io::ErrorKind::NotFound => format!("{name} does not exist; check the path"),
        _ if path.is_dir() => format!("{name} is a folder; name a file in it"),
        _ => format!("cannot read {name}: {error}"),
    })
}

/// Composed accents, `\n` line ends and no byte order marks: the form in which text is compared.
/// U+FDD0, which Unicode keeps for a program's own use, is dropped: it separates our sources.
pub(crate) fn normalise(text: &str) -> String {
    // CR CR LF is what a CRLF file becomes when Windows converts it a second time.
    let text = text.replace(['\u{feff}', '\u{fdd0}'], "").replace("\r\r\n", "\n");
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if is_nfc(&text) { text } else { text.nfc().collect() }
}

/// Whether an argument looks like a path, a flag or a command, and not like a prompt or a secret
/// that was typed in the wrong place.
pub(crate) fn is_safe_to_show(argument: &str) -> bool {
    let last = argument.rsplit(['/', '\\']).next().unwrap_or_default();
    let is_word = |text: &str| text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'-' | b'_'));
    let has_extension = last.rsplit_once('.').is_some_and(|(_, end)| {
        (2..=8).contains(&end.len()) && is_word(end.trim_end_matches(|c: char| c.is_ascii_digit()))
    });
    let is_short = argument.len() <= 255 && argument.split_whitespace().count() <= 3;
    is_short
        && !argument.contains(['\n', '@'])
        && !argument.contains("://")
        && (has_extension || is_word(last))
}

pub(crate) fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
}

pub(super) fn in_file(path: &Path, cause: &str) -> InputError {
    InputError(format!("{}: {cause}", name_of(path)))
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
    let (text, encoding, is_damaged) = encoding_of(bytes).decode(bytes);
    refuse_other_data(bytes, &text)?;
    if let Some(line) = mixed_line(bytes).filter(|_| encoding.is_ascii_compatible()) {
        return Err(format!("mixes UTF-8 with another encoding on line {line}"));
    }
    if is_damaged {
        return Err(format!("is damaged: it starts as {} but does not go on so", encoding.name()));
    }
    Ok(text.into_owned())
}

/// The same for a file that is too long to hold, from its first bytes: its encoding, or what is
/// wrong with it. A file that is partly UTF-8 is taken as UTF-8, where the other part shows as damage.
pub(crate) fn encoding_of_start(start: &[u8]) -> Result<&'static Encoding, String> {
    let is_utf8 = str::from_utf8(start).err().is_none_or(|error| error.error_len().is_none());
    let guess = match unmarked_utf16(start) {
        None if is_utf8 || mixed_line(start).is_some() => UTF_8,
        _ => encoding_of(start),
    };
    let (text, encoding, _) = guess.decode(start);
    refuse_other_data(start, &text).map(|()| encoding)
}

fn refuse_other_data(bytes: &[u8], text: &str) -> Result<(), String> {
    match DOCUMENTS.iter().find(|(start, _)| bytes.starts_with(start)) {
        Some((_, kind)) => Err(format!("is {kind}")),
        None if looks_binary(text) => {
            Err("holds binary data, or text in an unknown encoding".into())
        }
        None => Ok(()),
    }
}

/// The encoding of a file without a byte order mark. Decoding obeys a mark if there is one.
fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    unmarked_utf16(bytes).unwrap_or_else(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, true);
        detector.guess(has_few_accents(bytes).then_some(WESTERN), Utf8Detection::Allow)
    })
}

/// True if under three different letters beyond ASCII stand inside words. On so little, the
/// detector needs its hint: it would read "£500" as the Polish "Ł500".
fn has_few_accents(bytes: &[u8]) -> bool {
    let in_words = bytes.array_windows().filter_map(|[before, byte, after]| {
        // The gap holds Windows' quotation marks and dashes.
        let is_letter = matches!(byte, 0x86..=0x90 | 0x98..);
        (is_letter && before.is_ascii_alphabetic() && after.is_ascii_alphabetic()).then_some(byte)
    });
    in_words.collect::<FxHashSet<_>>().len() < 3
}

/// The detector does not know UTF-16. Its spaces, line ends and other ASCII have a zero byte, which
/// no other text has, and the side on which the zeros stand gives the byte order.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let zeros = |side| bytes.iter().skip(side).step_by(2).filter(|&&byte| byte == 0).count();
    let (first, second) = (zeros(0), zeros(1));
    // A stray zero in text that is otherwise printable ASCII is damage.
    let is_stray = (first + second) * 20 < bytes.len()
        && str::from_utf8(bytes).is_ok_and(|text| !looks_binary(&text.replace('\0', "")));
    (first != second && !is_stray).then_some(if first > second { UTF_16BE } else { UTF_16LE })
}

fn looks_binary(text: &str) -> bool {
    let controls = text.bytes().filter(|byte| matches!(byte, 1..=8 | 14..=25 | 28..=31)).count();
    text.contains('\0') || controls > 2 + text.len() / 20
}

/// The first line that is not UTF-8, in a file where another line has accents in UTF-8. Reading
/// such a file in any one encoding would garble a part of it.
fn mixed_line(bytes: &[u8]) -> Option<usize> {
    let mut lines = bytes.split(|&byte| byte == b'\n');
    let has_utf8 = lines.clone().any(|line| !line.is_ascii() && str::from_utf8(line).is_ok());
    lines.position(|line| has_utf8 && str::from_utf8(line).is_err()).map(|index| index + 1)
}
