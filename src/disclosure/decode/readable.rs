//! The stretches of decoded bytes that can be read as text.

use std::ops::Range;

use super::{Decoded, Layer};

/// Random bytes are readable for a few characters at a time, so a value among them needs this many.
const SHORTEST_IN_NOISE: usize = 5;
/// Random bytes are not readable for this long.
const SURELY_TEXT: usize = 24;

pub(super) struct Readable {
    clean: Layer,
    noisy: Layer,
}

impl Readable {
    pub fn new(encoding: &'static str) -> Self {
        Self { clean: Layer::new(encoding, 0), noisy: Layer::new(encoding, SHORTEST_IN_NOISE) }
    }

    /// Says whether most of `bytes` were text. `aligned` is false where the start was a guess, and
    /// `origin` gives where a byte was written.
    pub fn read(
        &mut self,
        bytes: &[u8],
        aligned: bool,
        origin: impl Fn(usize) -> Range<usize>,
    ) -> bool {
        let most = if aligned { bytes.len() * 2 / 3 + 1 } else { usize::MAX };
        let mut is_text = false;
        each_stretch(bytes, most.min(SHORTEST_IN_NOISE), |start, stretch| {
            is_text |= stretch.len() >= most;
            let clean = stretch.len() >= most.min(SURELY_TEXT);
            let layer = if clean { &mut self.clean } else { &mut self.noisy };
            for (at, c) in stretch.char_indices() {
                layer.push(c, origin(start + at).start..origin(start + at + c.len_utf8() - 1).end);
            }
            layer.push(' ', origin(start + stretch.len() - 1));
        });
        is_text
    }

    pub fn finish(self, decoded: &mut Decoded) {
        decoded.add(self.clean);
        decoded.add(self.noisy);
    }
}

/// Calls `visit` with each longest stretch of UTF-8 without control characters, and its start, if
/// it has `least` bytes: from 1 to `SHORTEST_IN_NOISE`.
///
/// Nearly all that is decoded is noise, on which a full check mispredicts a branch at every other
/// byte. So that is only made where the bytes have the [`Form`] that all such stretches have.
pub(super) fn each_stretch(bytes: &[u8], least: usize, mut visit: impl FnMut(usize, &str)) {
    let enough = Form::new(least as u8, 0);
    let (mut form, mut at) = (Form::new(0, 0), 0);
    loop {
        while form < enough {
            let Some(&byte) = bytes.get(at) else { return };
            (form, at) = (form.then(byte), at + 1);
        }
        let mut start = at - least;
        while let Some(&byte) = bytes.get(at)
            && form.then(byte) >= Form::new(SHORTEST_IN_NOISE.min(at + 1 - start) as u8, 0)
        {
            (form, at) = (form.then(byte), at + 1);
        }
        for chunk in bytes[start..at].utf8_chunks() {
            if chunk.valid().len() >= least {
                visit(start, chunk.valid());
            }
            start += chunk.valid().len() + chunk.invalid().len();
        }
        form = Form::new(0, 0);
    }
}

/// How many bytes in a row have had the form of readable UTF-8, counted up to `SHORTEST_IN_NOISE`,
/// and how many continuation bytes the last character still lacks.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Form(u8);

impl Form {
    const COUNT: usize = (SHORTEST_IN_NOISE + 1) * 4;

    const fn new(length: u8, missing: u8) -> Self {
        Self(length * 4 + missing)
    }

    /// [`Self::work_out`] from a table.
    fn then(self, byte: u8) -> Self {
        static NEXT: [[Form; 256]; Form::COUNT] = {
            let mut next = [[Form(0); 256]; Form::COUNT];
            let mut index = 0;
            while index < Form::COUNT * 256 {
                next[index / 256][index % 256] = Form((index / 256) as u8).work_out(index as u8);
                index += 1;
            }
            next
        };
        NEXT[usize::from(self.0)][usize::from(byte)]
    }

    const fn work_out(self, byte: u8) -> Self {
        let (length, missing) = (self.0 / 4, self.0 % 4);
        let longer = length + (length < SHORTEST_IN_NOISE as u8) as u8;
        let opened = if missing == 0 { longer } else { 1 };
        match byte {
            b' '..=b'~' | b'\t' | b'\n' | b'\x0c' | b'\r' => Self::new(opened, 0),
            0xc2..=0xdf => Self::new(opened, 1),
            0xe0..=0xef => Self::new(opened, 2),
            0xf0..=0xf4 => Self::new(opened, 3),
            0x80..=0xbf if missing > 0 => Self::new(longer, missing - 1),
            _ => Self::new(0, 0),
        }
    }
}
