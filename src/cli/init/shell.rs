//! Splits a command line as bash does. Crates for that lack `$'…'`, in which browsers put any body
//! that holds an apostrophe.

use std::iter::Peekable;
use std::str::Chars;

/// Nothing is expanded. None if a quote is left open or an escape is broken.
pub(super) fn words(line: &str) -> Option<Vec<String>> {
    let line = line.replace("\r\n", "\n");
    let (mut rest, mut words) = (line.chars().peekable(), Vec::new());
    let mut word: Option<Vec<u8>> = None;
    while let Some(sign) = rest.next() {
        match sign {
            '\\' if rest.next_if_eq(&'\n').is_some() => {}
            _ if sign.is_whitespace() => words.extend(word.take()),
            '\\' => push(word.get_or_insert_default(), rest.next()?),
            '\'' => quoted(&mut rest, word.get_or_insert_default(), '\'', |_, word| {
                word.push(b'\\');
                Some(())
            })?,
            '"' => quoted(&mut rest, word.get_or_insert_default(), '"', in_double_quotes)?,
            '$' if rest.next_if_eq(&'\'').is_some() => {
                quoted(&mut rest, word.get_or_insert_default(), '\'', as_in_c)?;
            }
            _ => push(word.get_or_insert_default(), sign),
        }
    }
    Some(words.into_iter().chain(word).map(as_text).collect())
}

type Rest<'a> = Peekable<Chars<'a>>;

/// Reads up to the closing `quote`. `escape` reads what follows a backslash.
fn quoted(
    rest: &mut Rest,
    word: &mut Vec<u8>,
    quote: char,
    escape: fn(&mut Rest, &mut Vec<u8>) -> Option<()>,
) -> Option<()> {
    loop {
        match rest.next()? {
            sign if sign == quote => return Some(()),
            '\\' => escape(rest, word)?,
            sign => push(word, sign),
        }
    }
}

fn in_double_quotes(rest: &mut Rest, word: &mut Vec<u8>) -> Option<()> {
    if rest.next_if_eq(&'\n').is_none() {
        push(word, rest.next_if(|sign| "\"\\$`".contains(*sign)).unwrap_or('\\'));
    }
    Some(())
}

fn as_in_c(rest: &mut Rest, word: &mut Vec<u8>) -> Option<()> {
    let number = |rest: &mut Rest, radix, most| {
        let digits = (0..most).map_while(|_| rest.next_if(|digit| digit.is_digit(radix)));
        u32::from_str_radix(&String::from_iter(digits), radix).ok()
    };
    if rest.peek()?.is_digit(8) {
        word.push(number(rest, 8, 3)?.try_into().ok()?);
        return Some(());
    }
    match rest.next()? {
        'x' => word.push(number(rest, 16, 2)?.try_into().ok()?),
        'u' => push(word, char::from_u32(number(rest, 16, 4)?).unwrap_or('\u{fffd}')),
        'n' => word.push(b'\n'),
        'r' => word.push(b'\r'),
        't' => word.push(b'\t'),
        sign @ ('\\' | '\'' | '"' | '?') => push(word, sign),
        sign => ['\\', sign].into_iter().for_each(|sign| push(word, sign)),
    }
    Some(())
}

fn push(word: &mut Vec<u8>, sign: char) {
    word.extend(sign.encode_utf8(&mut [0; 4]).bytes());
}

fn as_text(word: Vec<u8>) -> String {
    String::from_utf8_lossy(&word).into_owned()
}

#[test]
fn every_kind_of_quote_is_read() {
    let line = "a 'b\\' \"c\\\"\\d\" \\\r\n $'it\\'s\\u0021\\041\\n\\xc3\\xab' e\\ f'' ''";
    assert_eq!(words(line).unwrap(), ["a", "b\\", "c\"\\d", "it's!!\në", "e f", ""]);
    assert_eq!(words("a 'b"), None);
}
