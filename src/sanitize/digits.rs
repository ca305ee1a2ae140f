//! Figures in digits other than ASCII, so that they can be treated like any other figure.

/// A script's zero, and its signs for those in [`SIGNS`].
const SCRIPTS: [(char, [char; 3]); 6] = [
    ('０', ['．', '，', '％']),
    ('٠', ['٫', '٬', '٪']),
    ('۰', ['٫', '٬', '٪']),
    ('०', SIGNS),
    ('০', SIGNS),
    ('๐', SIGNS),
];
const SIGNS: [char; 3] = ['.', ',', '%'];

/// The ASCII form of a digit in any of these scripts, or in ASCII.
pub(crate) fn ascii_digit(character: char) -> Option<char> {
    let zeros = std::iter::once('0').chain(SCRIPTS.iter().map(|(zero, _)| *zero));
    let offsets = zeros.filter_map(|zero| u32::from(character).checked_sub(u32::from(zero)));
    offsets.filter_map(|offset| char::from_digit(offset, 10)).next()
}

/// Each character of one script's figures that a value uses, with its ASCII form.
pub(super) struct Digits(Vec<(char, char)>);

impl Digits {
    pub fn of(value: &str) -> Self {
        let digits = |zero: char| (zero..).zip('0'..='9');
        let used = |(own, _): &(char, char)| value.contains(*own);
        let script = SCRIPTS.into_iter().find(|(zero, _)| digits(*zero).any(|pair| used(&pair)));
        Self(script.map_or_else(Vec::new, |(zero, signs)| {
            digits(zero).chain(signs.into_iter().zip(SIGNS).filter(used)).collect()
        }))
    }

    pub fn in_ascii(&self, text: &str) -> String {
        translate(text, self.0.iter().copied())
    }

    pub fn in_script(&self, text: &str) -> String {
        translate(text, self.0.iter().map(|(own, ascii)| (*ascii, *own)))
    }
}

fn translate(text: &str, pairs: impl Iterator<Item = (char, char)> + Clone) -> String {
    let one =
        |letter| pairs.clone().find(|(from, _)| *from == letter).map_or(letter, |pair| pair.1);
    text.chars().map(one).collect()
}
