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

/// Values that a model offers as an example without ever having seen them.
#[rustfmt::skip]
const STOCK_WORDS: [&str; 14] = [
    "password", "admin", "test", "secret", "welcome", "save", "discount", "promo", "sale", "off",
    "summer", "winter", "spring", "code",
];

/// The bits in each letter of a value that no word, counting or convention accounts for.
pub(super) fn random_bits(value: &str, letters: &[Letter]) -> Vec<f32> {
    let mut bits = Vec::with_capacity(letters.len());
    for token in letters.chunk_by(|_, next| !next.gap.is_visible()) {
        let segments = || token.chunk_by(|_, next| next.gap.kind != Join::Shift);
        // In a jumble, a short stretch that can be pronounced is an accident.
        let shortest_word =
            if segments().count() > 3 && token.len() < 4 * segments().count() { 6 } else { 1 };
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

/// Whether a value is too distinctive to guess, or to turn up by chance.
pub(crate) fn is_distinctive(value: &str) -> bool {
    let value = value.trim();
    let letters = fold(value);
    let digits = letters.iter().filter(|letter| letter.is_digit()).count();
    let bits: f32 = random_bits(value, &letters).iter().sum();
    let weight: usize = letters.iter().map(Letter::weight).sum();
    let words: Vec<&[Letter]> = letters.chunk_by(|_, next| !next.gap.is_visible()).collect();
    let is_one_token = !value.contains(char::is_whitespace);
    let is_dense = letters.iter().any(|letter| letter.weight() > 1);

    let is_phrase =
        if is_dense { weight >= 30 } else { words.len() >= 5 && weight >= 24 || weight >= 30 };
    let is_address = is_one_token && words.len() >= 3 && weight >= 14 && digits * 2 < weight;
    let is_random = bits >= 19.0
        && !is_date_or_time(&words)
        && super::spellings::of_amount(value).is_none_or(|_| digits >= 6);
    is_phrase
        || is_address
        || is_random
        || (!is_dense && is_code(value, &letters, digits))
        || (is_one_token && is_coined(&letters))
}

/// "2026-03-15" and "9:00-17:30" have many digits, but few likely values.
fn is_date_or_time(words: &[&[Letter]]) -> bool {
    let number =
        |word: &[Letter]| word.iter().map(|l| l.ch).collect::<String>().parse::<u32>().ok();
    let numbers: Vec<u32> = words.iter().filter_map(|word| number(word)).collect();
    let has_code = words.iter().any(|w| w.len() > 4 && w.iter().any(Letter::is_digit));
    !has_code
        && (2..=4).contains(&numbers.len())
        && numbers.iter().all(|number| matches!(number, 0..60 | 1900..2100))
}

/// A word and a number made into one, as in "MAPLE-7421", but not "SAVE20" or "1200 euros".
fn is_code(value: &str, letters: &[Letter], digits: usize) -> bool {
    let word: String = letters.iter().filter(|l| !l.is_digit()).map(|letter| letter.ch).collect();
    let joined = !value.contains(char::is_whitespace) || !value.contains(char::is_lowercase);
    let is_measure =
        letters.first().is_some_and(Letter::is_digit) && value.contains(char::is_lowercase);
    joined
        && !is_measure
        && super::spellings::of_amount(value).is_none()
        && (digits >= 2 && word.len() >= 5
            || digits >= 3 && word.len() >= 2
            || digits == 1 && word.len() >= 8)
        && !STOCK_WORDS.contains(&&*word)
}

/// A made-up word: two words run together in capitals' places, or letters that English avoids.
fn is_coined(letters: &[Letter]) -> bool {
    if letters.len() < 6 || !letters.iter().all(|letter| letter.ch.is_ascii_lowercase()) {
        return false;
    }
    let parts = letters.chunk_by(|_, next| next.gap.kind == Join::Tight).count();
    let is_shouted = letters.iter().all(|letter| letter.upper);
    let has_shift = letters.iter().any(|letter| letter.gap.kind == Join::Shift);
    let rare = letters.iter().filter(|letter| "qxz".contains(letter.ch)).count();
    let odd_pair = letters.windows(2).any(|pair| match (pair[0].ch, pair[1].ch) {
        ('q', next) => !"uai".contains(next),
        ('x', next) => "zjqkv".contains(next),
        ('z' | 'j' | 'v', next) => "xq".contains(next),
        _ => false,
    });
    let varied_rare = rare >= 2
        && letters.iter().any(|l| l.ch == 'x')
        && letters.iter().any(|l| l.ch != 'x' && "qz".contains(l.ch));
    (parts >= 2 && letters.len() >= 11 && (is_shouted || has_shift)) || odd_pair || varied_rare
}
