//! Single characters: which count as the same letter, and how their scripts divide words.

use unicode_normalization::char::is_combining_mark;

/// Signs that change what a number means, so they are compared like letters.
const UNIT_SIGNS: [char; 6] = ['%', '$', '€', '£', '¥', '₹'];

const SMALL_CAPITALS: &str = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡxʏᴢ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Script {
    Digit,
    Sign,
    /// Any alphabet that puts spaces between words.
    Spaced,
    /// Arabic and Hebrew, which join "and", "in" and "the" to the front of a word.
    Prefixing,
    /// A change of script marks its words off from the rest of a Japanese sentence.
    Katakana,
    /// Han and hiragana: a word may start or end at any character.
    Dense,
    /// Thai and its neighbours have no spaces either, and Korean joins particles to its words.
    Unspaced,
}

pub(super) fn script(c: char) -> Script {
    match c {
        '0'..='9' => Script::Digit,
        'a'..='z' => Script::Spaced,
        _ if UNIT_SIGNS.contains(&c) => Script::Sign,
        '\u{590}'..='\u{6ff}' => Script::Prefixing,
        '\u{30a0}'..='\u{30ff}' => Script::Katakana,
        '\u{3005}'..='\u{309f}' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}' => {
            Script::Dense
        }
        '\u{e00}'..='\u{11ff}' | '\u{1780}'..='\u{17ff}' => Script::Unspaced,
        _ => Script::Spaced,
    }
}

/// Whether `c` is compared at all. Everything else only separates.
pub(super) fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || UNIT_SIGNS.contains(&c) || is_attached(c)
}

/// Marks that writers add or leave out without changing the word.
pub(super) fn is_accent(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36f}' | '\u{1ab0}'..='\u{1aff}' | '\u{1dc0}'..='\u{1dff}'
        | '\u{20d0}'..='\u{20ff}' | '\u{fe00}'..='\u{fe2f}' | '\u{640}')
        || (script(c) == Script::Prefixing && is_combining_mark(c))
}

/// Vowel signs, and the later parts of a Korean syllable.
pub(super) fn is_attached(c: char) -> bool {
    !c.is_ascii() && (matches!(c, '\u{1160}'..='\u{11ff}') || is_combining_mark(c))
}

pub(super) fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}'
        | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}')
}

/// Footnote marks, circled numbers and signs such as "№" and "㎏". They stand for letters or digits,
/// but are no part of the word or number that they touch.
pub(super) fn is_symbol(c: char) -> bool {
    matches!(c, '¹' | '²' | '³' | '⁰' | '⁴'..='⁹' | '①'..='⒛' | '⓪' | '㉑'..='㉟' | '㊱'..='㊿'
        | '№' | '℡' | '℻' | 'ℹ' | '\u{3371}'..='\u{33df}')
}

/// Calls `emit` with the plain lower-case letters that `c`, already decomposed, stands for.
pub(super) fn simplify(c: char, mut emit: impl FnMut(char)) {
    match c {
        'ß' | 'ẞ' => "ss".chars().for_each(emit),
        'æ' | 'Æ' => "ae".chars().for_each(emit),
        'œ' | 'Œ' => "oe".chars().for_each(emit),
        _ if c.is_ascii() => emit(c.to_ascii_lowercase()),
        _ if script(c) == Script::Spaced => emit(digit(c).unwrap_or_else(|| representative(c))),
        _ => emit(digit(c).unwrap_or(c)),
    }
}

/// Arabic, Persian, Indic and Thai digits.
fn digit(c: char) -> Option<char> {
    let code = u32::from(c);
    let value = match code {
        0x660..=0x669 | 0x6f0..=0x6f9 | 0xe50..=0xe59 => code & 0xf,
        0x966..=0xd6f => (code & 0x7f).checked_sub(0x66)?,
        _ => return None,
    };
    char::from_digit(value, 10)
}

/// One letter for both cases of `c`: the Latin letter that either looks like, if there is one.
fn representative(c: char) -> char {
    if let Some((_, plain)) = SMALL_CAPITALS.chars().zip('a'..='z').find(|(small, _)| *small == c) {
        return plain;
    }
    let upper = c.to_uppercase().next().unwrap_or(c);
    let lower = upper.to_lowercase().next().unwrap_or(c);
    if lower.is_ascii() {
        return lower;
    }
    match (latin_look_alike(upper), latin_look_alike(lower)) {
        // Unicode files every upright stroke under "l", capital I included.
        (Some('l'), Some('i')) => 'i',
        (by_upper, by_lower) => by_upper.or(by_lower).unwrap_or(lower),
    }
}

fn latin_look_alike(c: char) -> Option<char> {
    let mut buffer = [0; 4];
    let skeleton = unicode_security::skeleton(c.encode_utf8(&mut buffer));
    let mut shapes = skeleton.filter(|&shape| !is_accent(shape));
    match (shapes.next()?, shapes.next()) {
        (shape, None) if shape.is_ascii_alphabetic() => Some(shape.to_ascii_lowercase()),
        _ => None,
    }
}
