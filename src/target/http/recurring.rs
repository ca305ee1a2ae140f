//! Finds a frame of any shape that recurs every few characters, as in `<t>Hel</t><t>lo </t>`.
//!
//! Lists, tables and code have such frames too. What sets a stream apart is that it cuts a text
//! anywhere, so the spaces between words stand at the edges of some of its pieces.

use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The frame is looked for in this many characters from the start.
const SAMPLE: usize = 4096;
const CANDIDATES: usize = 32;
const LONGEST_FRAME: usize = 200;
const FEWEST_FRAMES: usize = 3;
/// The longest that a stream's pieces are on average.
const LONGEST_PIECE: usize = 24;

pub(super) struct Framed<'a> {
    /// What stands between one piece and the next.
    pub frame: &'a str,
    pieces: Vec<&'a str>,
}

impl<'a> Framed<'a> {
    /// None unless one frame makes up at least a quarter of `text`.
    pub fn find(text: &'a str) -> Option<Self> {
        let (mut starts, letters) = letters(text);
        starts.push(text.len());
        let frame = commonest_frame(&letters[..letters.len().min(SAMPLE)])?;
        let (mut pieces, mut shown, mut piece_start, mut at) = (Vec::new(), "", 0, 0);
        while at < letters.len() {
            if letters[at..].starts_with(frame) {
                pieces.push(&text[starts[piece_start]..starts[at]]);
                shown = &text[starts[at]..starts[at + frame.len()]];
                at += frame.len();
                piece_start = at;
            } else {
                at += 1;
            }
        }
        let frames = pieces.len();
        pieces.push(&text[starts[piece_start]..]);
        let framing = frames * frame.len();
        let is_dense =
            4 * framing >= letters.len() && letters.len() - framing <= LONGEST_PIECE * pieces.len();
        (frames >= FEWEST_FRAMES && is_dense).then_some(Self { frame: shown, pieces })
    }

    /// The text without the frames between its pieces.
    pub fn joined(&self) -> String {
        self.pieces.concat()
    }

    /// Whether this is a text in pieces, and no list, table or code.
    pub fn is_stream(&self) -> bool {
        let is_layout =
            |c: char| c.is_whitespace() || c.is_ascii_digit() || "|-*+#>.,=".contains(c);
        if self.frame.chars().all(is_layout) || self.pieces.iter().any(|it| it.contains("```")) {
            return false;
        }
        // Several spaces in a row are padding.
        let has_edge_space = |piece: &&&str| {
            (piece.starts_with(' ') || piece.ends_with(' ')) && !piece.contains("  ")
        };
        let cut = self.pieces.iter().filter(has_edge_space).count();
        cut >= 2 && 6 * cut >= self.pieces.len()
    }
}

/// Each character and where it starts. A number counts as one `0`, since frames hold counters.
fn letters(text: &str) -> (Vec<usize>, Vec<char>) {
    let masked = text.char_indices().map(|(at, c)| (at, if c.is_ascii_digit() { '0' } else { c }));
    let mut letters: Vec<_> = masked.collect();
    letters.dedup_by(|next, earlier| next.1 == '0' && earlier.1 == '0');
    letters.into_iter().unzip()
}

/// Widens each common pair of characters with punctuation in it, and takes what covers the most.
fn commonest_frame(letters: &[char]) -> Option<&[char]> {
    let mut pairs: BTreeMap<&[char], Vec<usize>> = BTreeMap::new();
    for (at, pair) in letters.windows(2).enumerate() {
        if pair.iter().any(|c| !c.is_alphanumeric() && *c != ' ') {
            pairs.entry(pair).or_default().push(at);
        }
    }
    let mut common: Vec<_> = pairs.into_values().filter(|it| it.len() >= FEWEST_FRAMES).collect();
    common.sort_by_key(|places| Reverse(places.len()));
    let widened = common.into_iter().take(CANDIDATES).map(|places| widen(letters, places));
    widened.max_by_key(|(frame, count)| frame.len() * count).map(|(frame, _)| frame)
}

/// The text around `places` on which nine in ten of them agree, and how many do.
fn widen(letters: &[char], mut places: Vec<usize>) -> (&[char], usize) {
    let (needed, mut before, mut after) = ((9 * places.len()).div_ceil(10), 0, 2);
    for leftwards in [true, false] {
        while before + after < LONGEST_FRAME {
            let next = |at: usize| match leftwards {
                true => letters.get(at.checked_sub(before + 1)?),
                false => letters.get(at + after),
            };
            let agreeing = |first: &usize| -> Vec<usize> {
                let letter = next(*first);
                places
                    .iter()
                    .copied()
                    .filter(|at| letter.is_some() && next(*at) == letter)
                    .collect()
            };
            // A character that nine in ten have is very likely at one of any three places.
            let samples = [0, places.len() / 2, places.len() - 1].map(|index| places[index]);
            let Some(kept) = samples.iter().map(agreeing).find(|it| it.len() >= needed) else {
                break;
            };
            places = kept;
            *(if leftwards { &mut before } else { &mut after }) += 1;
        }
    }
    let apart = 1 + places.windows(2).filter(|it| it[1] - it[0] >= before + after).count();
    (&letters[places[0] - before..places[0] + after], apart)
}
