//! What sort of thing a secret is, judged from its shape.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lexicon::{PEOPLE, PLACES, PLAIN, SERIES};
use super::pattern::{
    ACCOUNT, CURRENCY_SIGN, CURRENCY_WORD, DIGIT_DATE, EMAIL, HOST, IP, KEY_PREFIX, NUMBER,
    PERCENT, PHONE, TIME, URL, pattern,
};

/// A variant's name in kebab case is its id in stored runs and in reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    Credential,
    Code,
    Url,
    Email,
    Ip,
    Phone,
    Date,
    Time,
    Percentage,
    Price,
    Number,
    Quantity,
    Place,
    Address,
    Name,
    Phrase,
}

pattern!(
    /// One group for each of [`SHAPED`].
    SHAPES = "^(?:({KEY_PREFIX}[!-~]{{8,}}|-----BEGIN(?s:.*))|({IP})|({EMAIL})|({URL}|{HOST})\
        |({DIGIT_DATE})|({TIME})|({ACCOUNT})|({PHONE})|(-?{NUMBER}{PERCENT})\
        |((?:{CURRENCY_SIGN}|{CURRENCY_WORD}) ?{NUMBER} ?[a-zA-Z]{{0,7}}\
        |{NUMBER}\\s?(?:{CURRENCY_SIGN}|{CURRENCY_WORD}))|(-?{NUMBER}[kKmMx]?))$"
);
const SHAPED: [Kind; 11] = [
    Kind::Credential,
    Kind::Ip,
    Kind::Email,
    Kind::Url,
    Kind::Date,
    Kind::Time,
    Kind::Code,
    Kind::Phone,
    Kind::Percentage,
    Kind::Price,
    Kind::Number,
];

/// From this length, a run of letters and digits is a key and not a code that people type.
pub(super) const KEY_LENGTH: usize = 20;

impl Kind {
    pub fn of(value: &str) -> Self {
        let shape = SHAPES.captures(value);
        if let Some(group) = shape.and_then(|shape| shape.iter().skip(1).position(|g| g.is_some()))
        {
            return SHAPED[group];
        }
        let words =
            || value.split(|letter: char| !letter.is_alphabetic()).filter(|w| !w.is_empty());
        let has_digit = value.contains(|letter: char| letter.is_ascii_digit());
        let is_one_token = value.chars().all(|letter| letter.is_ascii_graphic());
        let is_short = words().count() <= 4;
        if PLACES.has(value) {
            Kind::Place
        } else if is_short && words().any(is_month) && (has_digit || words().count() == 1) {
            Kind::Date
        } else if is_one_token && (has_digit || value.len() >= KEY_LENGTH && is_jumbled(value)) {
            if value.len() >= KEY_LENGTH { Kind::Credential } else { Kind::Code }
        } else if has_digit && words().any(|word| PLAIN.has_under("streets", word)) {
            Kind::Address
        } else if is_quantity(value) {
            Kind::Quantity
        } else if is_one_token && value.len() > 3 && !value.contains(char::is_lowercase) {
            Kind::Code
        } else if is_short && (!value.starts_with(char::is_lowercase) || PEOPLE.has(value)) {
            if has_digit && !value.starts_with(char::is_uppercase) {
                Kind::Phrase
            } else {
                Kind::Name
            }
        } else {
            Kind::Phrase
        }
    }

    /// Whether it says how much or how many.
    pub fn is_amount(self) -> bool {
        matches!(self, Kind::Percentage | Kind::Price | Kind::Number | Kind::Quantity)
    }

    /// What a notice calls it.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    /// What stands in its place under `generalize`.
    pub fn vaguely(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Kind::Credential => ("a credential", "a private key"),
            Kind::Code => ("a code", "a certain code"),
            Kind::Url => ("a URL", "a certain address"),
            Kind::Email => ("an email address", "a certain mailbox"),
            Kind::Ip => ("an IP address", "a certain server"),
            Kind::Phone => ("a phone number", "a certain number"),
            Kind::Date => ("a date", "a certain date"),
            Kind::Time => ("a time", "a certain time"),
            Kind::Percentage => ("a percentage", "a certain percentage"),
            Kind::Price => ("a price", "a certain amount"),
            Kind::Number => ("a number", "a certain number"),
            Kind::Quantity => ("a quantity", "a certain quantity"),
            Kind::Place => ("a place", "some regions"),
            Kind::Address => ("an address", "a certain location"),
            Kind::Name => ("a name", "a certain party"),
            Kind::Phrase => ("a phrase", "certain details"),
        }
    }
}

/// A number with what it counts, as in "3 months".
fn is_quantity(value: &str) -> bool {
    let is_number = |word: &str| {
        word.starts_with(|first: char| first.is_ascii_digit())
            && !word.contains(char::is_alphabetic)
            || ["small numbers", "tens"].iter().any(|group| SERIES.has_under(group, word))
    };
    value.split_once(' ').is_some_and(|(number, noun)| {
        number.split('-').all(is_number) && noun.chars().all(char::is_lowercase)
    })
}

pub(super) fn is_month(word: &str) -> bool {
    SERIES.has_under("months", word)
}

/// Whether it switches between capitals, small letters and digits as only random text does.
pub(super) fn is_jumbled(token: &str) -> bool {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let pairs =
        token.as_bytes().windows(2).filter(|pair| pair.iter().all(u8::is_ascii_alphanumeric));
    // A capital followed by a small letter is how words begin.
    let begins_word = |pair: &[u8]| pair[0].is_ascii_uppercase() && pair[1].is_ascii_lowercase();
    let switches = pairs.filter(|pair| class(&pair[0]) != class(&pair[1]) && !begins_word(pair));
    switches.count() * 5 >= token.len()
}
