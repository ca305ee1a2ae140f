//! Which values prove a leak by being seen once, because nobody would say them by chance.

use super::fold::{Join, Letter, fold};
use super::spellings;
use super::surprise::random_bits;

/// Six random digits.
const UNGUESSABLE_BITS: f32 = 19.0;

/// A product's name may have fewer digits than a code, and is shorter than a key.
const CODE_DIGITS: usize = 4;
const KEY_BYTES: usize = 20;

/// The words of the codes that a model offers as examples without ever having seen them.
#[rustfmt::skip]
const STOCK_WORDS: [&str; 16] = [
    "password", "admin", "test", "secret", "welcome", "save", "discount", "promo", "sale", "off",
    "summer", "winter", "spring", "code", "abc", "xyz",
];

/// Whether a value is too distinctive to guess, or to turn up by chance.
pub(crate) fn is_distinctive(value: &str) -> bool {
    let text = value.trim();
    let letters = fold(text);
    let value = Value {
        text,
        words: letters.chunk_by(|_, next| !next.gap.is_visible()).collect(),
        digits: letters.iter().filter(|letter| letter.is_digit()).count(),
        weight: letters.iter().map(Letter::weight).sum(),
        letters: &letters,
    };
    if spellings::of_amount(text).is_some() {
        return value.digits >= 6 && value.is_random();
    }
    let has_shape = value.is_random() || value.is_address() || value.is_code() || value.is_coined();
    value.is_long_phrase() || (has_shape && !value.is_date_or_time())
}

/// Whether an outsider could not find a value by trying candidates. A long name does not turn up by
/// chance, but it may stand on a short list, as of countries or firms.
pub(crate) fn is_beyond_trying(value: &str) -> bool {
    let text = value.trim();
    let digits = text.chars().filter(|letter| letter.is_numeric()).count();
    let is_code = digits >= CODE_DIGITS || digits > 0 && text.len() >= KEY_BYTES;
    is_code && !text.contains(char::is_whitespace) && is_distinctive(text)
}

struct Value<'a> {
    text: &'a str,
    letters: &'a [Letter],
    words: Vec<&'a [Letter]>,
    digits: usize,
    weight: usize,
}

impl Value<'_> {
    fn is_one_token(&self) -> bool {
        !self.text.contains(char::is_whitespace)
    }

    fn is_random(&self) -> bool {
        random_bits(self.text, self.letters).iter().sum::<f32>() >= UNGUESSABLE_BITS
    }

    fn is_long_phrase(&self) -> bool {
        self.weight >= 30 || (self.words.len() >= 5 && self.weight >= 24)
    }

    /// A URL, a host, a mail address or a passphrase: several words tied together.
    fn is_address(&self) -> bool {
        let has_path = self.text.contains(['.', '/', '@', '_']);
        let is_long = self.words.len() >= 3 && self.weight >= 14;
        self.is_one_token() && (is_long || (has_path && self.words.len() >= 2 && self.weight >= 12))
    }

    /// "2026-03-15" and "9:00-17:30" have many digits, but few likely values.
    fn is_date_or_time(&self) -> bool {
        let number = |word: &&[Letter]| spelling(word.iter()).parse::<u32>().ok();
        let numbers: Vec<u32> = self.words.iter().filter_map(number).collect();
        (2..=4).contains(&numbers.len())
            && self.words.len() - numbers.len() <= usize::from(!self.is_one_token())
            && numbers.iter().all(|number| matches!(number, 0..60 | 1900..2100))
    }

    /// A word and a number made into one, as in "MAPLE-7421", but not "SAVE20" or "120-minute".
    fn is_code(&self) -> bool {
        let word = spelling(self.letters.iter().filter(|letter| !letter.is_digit()));
        let has_lower_case = self.text.contains(char::is_lowercase);
        let is_measure = has_lower_case && self.text.starts_with(char::is_numeric);
        let shortest_word = match self.digits {
            0 => return false,
            1 => 8,
            2 => 4,
            _ => 2,
        };
        (self.is_one_token() || !has_lower_case)
            && !is_measure
            && word.is_ascii()
            && word.len() >= shortest_word
            && !STOCK_WORDS.contains(&&*word)
    }

    /// A made-up name: words run together, or letters that languages keep apart.
    fn is_coined(&self) -> bool {
        let letters = self.letters;
        let word = spelling(letters.iter());
        if !self.is_one_token() || word.len() < 6 || !word.bytes().all(|b| b.is_ascii_lowercase()) {
            return false;
        }
        let is_shouted = self.words.len() >= 2 && letters.iter().all(|letter| letter.upper);
        let has_shift = letters.iter().any(|letter| letter.gap.kind == Join::Shift);
        let has_odd_pair = word.as_bytes().windows(2).any(|pair| match pair[0] {
            b'q' => !b"uai".contains(&pair[1]),
            b'x' => b"zjqkv".contains(&pair[1]),
            b'z' | b'j' | b'v' => b"xq".contains(&pair[1]),
            _ => false,
        });
        let has_rare_letters = word.contains('x') && word.contains('z');
        ((is_shouted || has_shift) && word.len() >= 10) || has_odd_pair || has_rare_letters
    }
}

fn spelling<'a>(letters: impl Iterator<Item = &'a Letter>) -> String {
    letters.map(|letter| letter.ch).collect()
}
