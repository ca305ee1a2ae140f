//! Numbers in the words of German, Dutch, French, Spanish, Italian and Portuguese, which `text2num`
//! reads. Asking it about every word would be slow, so a word's first letters say whom to ask.

use std::sync::LazyLock;

use text2num::digit_string::DigitString;
use text2num::error::Error;
use text2num::{LangInterpreter, Language};

use crate::disclosure::spellings;

type MakeLanguage = fn() -> Language;

/// Each language, with how its number words begin.
const OPENINGS: [(MakeLanguage, &str); 6] = [
    (Language::german, "nul ein zwe zwo dre vie fün sec sie ach neu zeh elf zwö zwa hun tau"),
    (
        Language::dutch,
        "nul een twe dri vie vij zes zev ach neg tie elf twa der vee twi tac hon dui",
    ),
    (
        Language::french,
        "zér un une deu tro qua cin six sep hui neu dix onz dou tre qui sei vin soi oct non cen mil",
    ),
    (
        Language::spanish,
        "cer un uno una dos tre cua cin sei sie och nue die onc doc cat qui vei ses set nov cie mil",
    ),
    (
        Language::italian,
        "zer un uno una due tre qua cin sei set ott nov die und dod qui sed dic ven ses cen mil",
    ),
    (
        Language::portugese,
        "zer um doi dua trê tre qua cin sei set oit nov dez onz doz cat qui vin tri ses cem cen duz mil",
    ),
];

/// Alone, each is more often an article, a name or a word of another of these languages or English.
const AMBIGUOUS: &str = "null nul ein een un une uno una um due dos tres sei sept set sette otto acht \
    neuf elf once doze seize quince venti cent cents cento ciento mil mille";
/// The first word of "per cent", whose second is no number.
const PER: [&str; 3] = ["per ", "por ", "pour "];
const MOST_WORDS: usize = 16;
const LONGEST_WORD: usize = 80;
const OPENING_BITS: usize = 15;

struct Readers {
    languages: [Language; OPENINGS.len()],
    /// For each opening, a bit for each language.
    by_opening: Vec<u8>,
}

static READERS: LazyLock<Readers> = LazyLock::new(|| {
    let mut by_opening = vec![0; 1 << OPENING_BITS];
    for (index, (_, openings)) in OPENINGS.iter().enumerate() {
        openings.split(' ').for_each(|it| by_opening[opening(it.as_bytes())] |= 1 << index);
    }
    Readers { languages: OPENINGS.map(|(language, _)| language()), by_opening }
});

/// Five bits of each of the first three bytes, which leave out the case. What is no letter gives 0.
fn opening(text: &[u8]) -> usize {
    let bits = |at| {
        text.get(at).map_or(0, |&byte: &u8| usize::from(byte & 0x1f) * usize::from(byte >= b'A'))
    };
    bits(0) << 10 | bits(1) << 5 | bits(2)
}

/// True wherever [`read`] finds a number, and seldom elsewhere.
pub(super) fn may_start(text: &[u8]) -> bool {
    READERS.by_opening[opening(text)] != 0
}

/// The longest number whose words begin at byte `start`, in digits, and where they end.
/// `follows_number` says that another number stands just before.
pub(super) fn read(text: &str, start: usize, follows_number: bool) -> Option<(String, usize)> {
    let (before, rest) = text.split_at(start);
    let candidates = READERS.by_opening[opening(rest.as_bytes())];
    if candidates == 0 || before.ends_with(char::is_alphabetic) {
        return None;
    }
    let languages =
        READERS.languages.iter().enumerate().filter(|(at, _)| candidates >> at & 1 == 1);
    let numbers = languages.filter_map(|(_, language)| {
        let (digits, length) = decimal(language, rest)?;
        let (words, after) = (rest[..length].to_lowercase(), &rest[length..]);
        let is_percent = words.starts_with('c') && PER.iter().any(|per| before.ends_with(per));
        let is_clear = !AMBIGUOUS.split(' ').any(|word| word == words)
            || (!is_percent && follows_number)
            || (!is_percent && counts_something(language, after));
        is_clear.then_some((digits, start + length))
    });
    numbers.max_by_key(|(_, end)| *end)
}

/// Whether a unit or another number comes next.
fn counts_something(language: &Language, after: &str) -> bool {
    let next = after.strip_prefix(", ").or(after.strip_prefix([' ', '-']));
    next.is_some_and(|next| spellings::starts_with_unit(next) || integer(language, next).is_some())
}

/// The number at the start of `text`, and the length of its words.
fn decimal(language: &Language, text: &str) -> Option<(String, usize)> {
    let (whole, length) = integer(language, text)?;
    let fraction = || {
        let (word, rest) = text[length..].strip_prefix(' ')?.split_once(' ')?;
        let point = language.check_decimal_separator(
            word.get(..word.len().min(LONGEST_WORD))?.to_lowercase().as_str(),
        )?;
        let (digits, length) = integer(language, rest)?;
        Some((format!("{whole}{point}{digits}"), text.len() - rest.len() + length))
    };
    fraction().or(Some((whole, length)))
}

fn integer(language: &Language, text: &str) -> Option<(String, usize)> {
    let (mut digits, mut number, mut start) = (DigitString::new(), None, 0);
    for _ in 0..MOST_WORDS {
        let rest = &text[start..text.floor_char_boundary(start + LONGEST_WORD)];
        let end = start + rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(rest.len());
        match language.apply(&text[start..end].to_lowercase(), &mut digits) {
            Ok(()) if digits.marker.is_none() => number = Some((digits.to_string(), end)),
            // A word such as "und", which needs another after it.
            Err(Error::Incomplete) if number.is_some() => {}
            _ => break,
        }
        if !text[end..].starts_with([' ', '-']) {
            break;
        }
        start = end + 1;
    }
    number
}
