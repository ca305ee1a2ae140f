//! Escapes that stand among ordinary text: `%4D`, `\u004d` and `&#77;`.

use super::places::Places;
use super::{Decoded, Layer};

/// Reads an escape at the start of a text, and gives its character and its length.
type Unescape = fn(&str) -> Option<(char, usize)>;

/// The name of each kind, the one or two bytes that open it, and how to read it.
const KINDS: [(&str, [u8; 2], Unescape); 3] = [
    ("URL encoding", *b"%%", |text| utf8(text, "%")),
    ("escapes", *b"\\U", backslash),
    ("HTML escapes", *b"&&", entity),
];

#[rustfmt::skip]
const ENTITIES: [(&str, char); 16] = [
    ("amp", '&'), ("lt", '<'), ("gt", '>'), ("quot", '"'), ("apos", '\''), ("nbsp", ' '),
    ("ndash", '-'), ("mdash", '-'), ("hyphen", '-'), ("shy", '\u{ad}'), ("rsquo", '\''),
    ("euro", '€'), ("pound", '£'), ("yen", '¥'), ("percnt", '%'), ("szlig", 'ß'),
];

/// The endings of entities such as `&eacute;`. Accents are ignored, so the base letter will do.
const ACCENTS: [&str; 9] =
    ["acute", "grave", "circ", "uml", "tilde", "ring", "cedil", "slash", "caron"];

pub(super) fn decode(text: &str, decoded: &mut Decoded) {
    let openers = KINDS.map(|(_, openers, _)| openers);
    let places = Places::new(text, |byte| {
        openers.as_flattened().iter().fold(false, |any, &opener| any | (opener == byte))
    });
    for (encoding, openers, unescape) in KINDS {
        let mut layer = Layer::new(encoding, 0);
        let mut done = 0;
        for start in places.iter() {
            if start < done || !openers.contains(&text.as_bytes()[start]) {
                continue;
            }
            let Some((c, length)) = unescape(&text[start..]) else { continue };
            layer.copy(text, done..start);
            done = start + length;
            layer.push(c, start..done);
            if length > 2 {
                decoded.code.push(start..done);
            }
        }
        if done > 0 {
            layer.copy(text, done..text.len());
            decoded.add(layer);
        }
    }
}

fn hex(digits: &str) -> Option<u32> {
    u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

/// One character whose bytes are each written as `prefix` and two hex digits.
fn utf8(text: &str, prefix: &str) -> Option<(char, usize)> {
    let step = prefix.len() + 2;
    let mut bytes = [0; 4];
    for count in 1..=bytes.len() {
        let digits = text.get((count - 1) * step..count * step)?.strip_prefix(prefix)?;
        bytes[count - 1] = hex(digits)? as u8;
        if let Ok(character) = std::str::from_utf8(&bytes[..count]) {
            return Some((character.chars().next()?, count * step));
        }
    }
    None
}

/// The code point in the hex digits, at most `most` of them, that follow `text[..start]`.
fn code_point(text: &str, start: usize, most: usize) -> Option<(char, usize)> {
    let end = start + text.bytes().skip(start).take(most).take_while(u8::is_ascii_hexdigit).count();
    Some((char::from_u32(hex(text.get(start..end)?)?)?, end))
}

fn backslash(text: &str) -> Option<(char, usize)> {
    match text.get(..2)? {
        r"\n" => Some(('\n', 2)),
        r"\r" | r"\t" => Some((' ', 2)),
        r"\\" => Some(('\\', 2)),
        r"\/" => Some(('/', 2)),
        r"\x" => utf8(text, r"\x"),
        r"\U" => code_point(text, 2, 8),
        "U+" => code_point(text, 2, 6),
        r"\u" if text[2..].starts_with('{') => code_point(text, 3, 6)
            .and_then(|(c, end)| text[end..].starts_with('}').then_some((c, end + 1))),
        r"\u" => {
            let unit = |at: usize| hex(text.get(at..at + 6)?.strip_prefix(r"\u")?);
            let units = [0, 6].into_iter().map_while(unit).map(|unit| unit as u16);
            let c = char::decode_utf16(units).next()?.ok()?;
            Some((c, 6 * c.len_utf16()))
        }
        _ => None,
    }
}

fn entity(text: &str) -> Option<(char, usize)> {
    let end = text.bytes().take(12).position(|byte| byte == b';')?;
    let name = &text[1..end];
    let c = if let Some(number) = name.strip_prefix('#') {
        char::from_u32(number.strip_prefix(['x', 'X']).map_or(number.parse().ok(), hex)?)?
    } else if name.get(1..).is_some_and(|ending| ACCENTS.contains(&ending)) {
        name.chars().next()?
    } else {
        ENTITIES.iter().find(|(known, _)| *known == name)?.1
    };
    Some((c, end + 1))
}
