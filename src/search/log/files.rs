//! Lists the logs that were named, and opens one as a stream of UTF-8.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::prompt::{InputError, encoding_of_start, name_of, unreadable};

/// How much is read at a time. The encoding and the format are told from the first such block.
pub(super) const BLOCK: usize = 256 << 10;
const GZIP: &[u8] = b"\x1f\x8b";

/// Each file once. A folder stands for all the files beneath it that are not hidden.
pub(crate) fn list_logs(paths: &[PathBuf]) -> Result<Vec<PathBuf>, InputError> {
    let (mut logs, mut seen) = (Vec::new(), BTreeSet::new());
    for path in paths {
        let before = logs.len();
        add(path, &mut logs, &mut BTreeSet::new())?;
        if logs.len() == before {
            return Err(InputError(format!("{} holds no log; check the path", name_of(path))));
        }
    }
    logs.retain(|log| seen.insert(identity(log)));
    Ok(logs)
}

fn is_hidden(entry: &fs::DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".")
}

/// The same for every way to reach a file, so that a loop of links ends.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn add(
    path: &Path,
    logs: &mut Vec<PathBuf>,
    seen: &mut BTreeSet<PathBuf>,
) -> Result<(), InputError> {
    let refuse = |error| unreadable(path, &error);
    if !seen.insert(identity(path)) {
        return Ok(());
    }
    if path == Path::new("-") || !path.metadata().map_err(refuse)?.is_dir() {
        logs.push(path.to_owned());
        return Ok(());
    }
    let mut entries: Vec<_> = fs::read_dir(path).and_then(Iterator::collect).map_err(refuse)?;
    entries.retain(|entry| !is_hidden(entry));
    entries.sort_by_key(fs::DirEntry::file_name);
    entries.iter().try_for_each(|entry| add(&entry.path(), logs, seen))
}

/// A log's text. Bytes that should be UTF-8 and are not stay as they are, so that they can be reported.
pub(super) struct Text {
    /// The first block, until it is taken.
    start: Vec<u8>,
    rest: Box<dyn Read>,
    /// The first line ends in CR alone, as Excel saves it for the Macintosh.
    ends_lines_in_cr: bool,
    pub guessed_encoding: Option<&'static str>,
    /// Reading failed before the end, as it does in a compressed file that was cut off.
    pub is_cut_off: bool,
}

impl Text {
    pub fn open(path: &Path) -> Result<Self, InputError> {
        let source: Box<dyn Read> = match path == Path::new("-") {
            true => Box::new(io::stdin()),
            false => Box::new(File::open(path).map_err(|error| unreadable(path, &error))?),
        };
        Self::new(source).map_err(|cause| {
            let name = name_of(path);
            InputError(format!("{name} {cause}; give JSON, JSON Lines or CSV, as it is or in gzip"))
        })
    }

    pub fn new(source: Box<dyn Read>) -> Result<Self, String> {
        let mut bytes = Self::begin(source);
        if bytes.start.starts_with(GZIP) {
            bytes = bytes.through(|packed| Box::new(MultiGzDecoder::new(packed)));
        }
        let encoding = encoding_of_start(&bytes.start)?;
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder
            .encoding((encoding != UTF_8).then_some(encoding))
            .utf8_passthru(true)
            .strip_bom(true);
        let mut text = bytes.through(|encoded| Box::new(decoder.build(encoded)));
        text.guessed_encoding = (encoding.output_encoding() != UTF_8).then(|| encoding.name());
        let from_first_end = text.start.iter().skip_while(|byte| !b"\r\n".contains(byte));
        let mut ends = from_first_end.take_while(|byte| b"\r\n".contains(byte)).peekable();
        text.ends_lines_in_cr = ends.peek().is_some() && ends.all(|byte| *byte == b'\r');
        if text.ends_lines_in_cr {
            cr_to_lf(&mut text.start);
        }
        Ok(text)
    }

    fn begin(rest: Box<dyn Read>) -> Self {
        let mut text = Self {
            start: Vec::new(),
            rest,
            ends_lines_in_cr: false,
            guessed_encoding: None,
            is_cut_off: false,
        };
        let mut start = Vec::new();
        text.append_to(&mut start);
        Self { start, ..text }
    }

    /// Reads it again from its first byte, through a decoder.
    fn through(self, decoder: impl FnOnce(Box<dyn Read>) -> Box<dyn Read>) -> Self {
        let text = Self::begin(decoder(Box::new(Cursor::new(self.start).chain(self.rest))));
        Self { is_cut_off: self.is_cut_off || text.is_cut_off, ..text }
    }

    pub fn start(&self) -> &[u8] {
        &self.start
    }

    /// Appends the next block. False if there is none.
    pub fn append_to(&mut self, buffer: &mut Vec<u8>) -> bool {
        let before = buffer.len();
        if !self.start.is_empty() {
            buffer.append(&mut self.start);
        } else if self.rest.by_ref().take(BLOCK as u64).read_to_end(buffer).is_err() {
            (self.rest, self.is_cut_off) = (Box::new(io::empty()), true);
        }
        if self.ends_lines_in_cr {
            cr_to_lf(&mut buffer[before..]);
        }
        buffer.len() > before
    }
}

fn cr_to_lf(text: &mut [u8]) {
    text.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
}
