//! What words, their edges and their case are, in scripts with and without spaces.

use unicode_normalization::char::is_combining_mark;

/// Scripts in which a word runs straight into its neighbours, or (Hangul) into its particles.
pub(crate) fn is_unspaced(letter: char) -> bool {
    matches!(letter,
        '\u{0E00}'..='\u{0FFF}' // Thai, Lao, Tibetan
        | '\u{1000}'..='\u{109F}' // Myanmar
        | '\u{1780}'..='\u{17FF}' // Khmer
        | '\u{3005}' | '\u{3040}'..='\u{30FF}' | '\u{FF66}'..='\u{FF9F}' // kana
        | '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{323AF}' // Han
        | '\u{AC00}'..='\u{D7AF}' // Hangul
    )
}

/// Whether this joins with its like to make one word.
pub(crate) fn is_word_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric()
        || !letter.is_ascii()
            && (letter.is_alphanumeric() || is_combining_mark(letter))
            && !is_unspaced(letter)
}

/// Whether cutting `text` at `at` leaves every word and number whole.
pub(super) fn is_boundary(text: &str, at: usize) -> bool {
    let (before, after) = text.as_bytes().split_at(at);
    let splits_number = match (before, after) {
        ([.., b'0'..=b'9'], [mark @ (b'.' | b','), digits @ ..])
        | ([.., b'0'..=b'9', mark @ (b'.' | b',')], digits) => {
            // A comma before anything but three digits may just separate a list.
            let count = digits.iter().take(4).take_while(|digit| digit.is_ascii_digit()).count();
            if *mark == b',' { count == 3 } else { count > 0 }
        }
        _ => false,
    };
    let follows_escape = matches!(before, [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'2', b'0']);
    let splits_word =
        text[..at].ends_with(is_word_letter) && text[at..].starts_with(is_word_letter);
    !splits_number && (!splits_word || follows_escape)
}

/// `text` in the case of `model`: capitals, lower case, or with a capital first.
pub(super) fn in_case_of(model: &str, text: &str) -> String {
    let capitals = model.chars().filter(|letter| letter.is_uppercase()).count();
    if !model.contains(char::is_lowercase) {
        return if capitals > 0 { text.to_uppercase() } else { text.to_owned() };
    }
    if capitals == 0 {
        return text.to_lowercase();
    }
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
