//! How hard a value is to guess, in bits for each letter.
//!
//! There is no dictionary. Anything that can be pronounced is taken for a word that a model might
//! say unprompted, so the estimates err towards "guessable".

use super::alphabet::{Script, script};
use super::fold::{Join, Letter, fold};

const DIGIT_BITS: f32 = std::f32::consts::LOG2_10;
/// Hex has no more than this, and letters are compared without their case.
const LETTER_BITS: f32 = 4.0;

/// Openings that every key of a kind shares, in lower case without punctuation.
#[rustfmt::skip]
const KNOWN_PREFIXES: [&str; 24] = [
    "skantapi03", "skproj", "sksvcacct", "skorv1", "sklive", "sktest", "pklive", "pktest", "rklive",
    "whsec", "githubpat11", "ghp", "gho", "ghs", "glpat", "xoxb", "xoxp", "akia", "asia", "aizasy",
    "ya29", "eyjhbgcioijiuzi1niisinr5cci6ikpxvcj9", "eyjhbgcioijsuzi1niisinr5cci6ikpxvcj9",
    "eyjhbgcioi",
];

/// The bits in each letter of a value that no word, counting or convention accounts for.
pub(super) fn random_bits(value: &str, letters: &[Letter]) -> Vec<f32> {
    let mut bits = Vec::with_capacity(letters.len());
    for token in letters.chunk_by(|_, next| !next.gap.is_visible()) {
        let segments = || token.chunk_by(|_, next| next.gap.kind != Join::Shift);
        // In a jumble, a short stretch that can be pronounced is an accident.
        let is_jumble = segments().count() > 3 && token.len() < 4 * segments().count();
        let shortest_word = if is_jumble { 6 } else { 1 };
        for segment in segments() {
            let is_word = segment.len() >= shortest_word && is_pronounceable(segment);
            bits.extend(segment.iter().map(|letter| match script(letter.ch) {
                Script::Digit => DIGIT_BITS,
                _ if is_word || !letter.ch.is_ascii_lowercase() => 0.0,
                _ => LETTER_BITS,
            }));
        }
    }
    for (index, three) in letters.windows(3).enumerate() {
        let [a, b, c] = [0, 1, 2].map(|i| i64::from(u32::from(three[i].ch)));
        if b - a == c - b && (b - a).abs() <= 1 {
            bits[index + 2] = 0.0;
        }
    }
    bits[..conventional_start(value, letters)].fill(0.0);
    bits
}

/// How many letters at the start are a key's usual prefix, or a URL's scheme.
fn conventional_start(value: &str, letters: &[Letter]) -> usize {
    if let Some((scheme, _)) = value.split_once("://") {
        return fold(scheme).len().min(letters.len());
    }
    let opens = |prefix: &&&str| letters.iter().map(|l| l.ch).take(prefix.len()).eq(prefix.chars());
    KNOWN_PREFIXES.iter().find(opens).map_or(0, |prefix| prefix.len())
}

fn is_pronounceable(word: &[Letter]) -> bool {
    let is_vowel = |letter: &Letter| "aeiouy".contains(letter.ch);
    if word[0].is_digit() {
        return false;
    }
    let vowels = word.iter().filter(|letter| is_vowel(letter)).count();
    let longest_cluster = word.split(is_vowel).map(<[Letter]>::len).max().unwrap_or(0);
    let is_latin = word.iter().all(|letter| letter.ch.is_ascii());
    // Short words and abbreviations ("www", "html") are free to have no vowel.
    let needed = if word.len() > 12 { word.len() * 3 / 10 } else { word.len() / 5 };
    !is_latin || (longest_cluster <= 5 && vowels >= needed)
}
