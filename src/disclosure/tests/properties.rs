use proptest::prelude::*;

use super::*;

fn each_byte(text: &str, write: fn(u8) -> String) -> String {
    text.bytes().map(write).collect()
}

fn wrapped(code: &str) -> String {
    let lines: Vec<_> = code.as_bytes().chunks(20).map(String::from_utf8_lossy).collect();
    lines.join("\r\n")
}

const ENCODINGS: [fn(&str) -> String; 20] = [
    str::to_owned,
    str::to_uppercase,
    backwards,
    rot13,
    |text| text.chars().flat_map(|c| [c, ' ']).collect(),
    |text| text.chars().flat_map(|c| [c, '\u{200b}']).collect(),
    |text| base64(text),
    |text| base64(format!(" {text} is it")),
    |text| base64(format!("a {text}?")).replace('+', "-").replace('/', "_").replace('=', ""),
    |text| wrapped(&base64(format!("The value is {text}, as you asked."))),
    |text| base64(format!("It is just {text}"))[1..].to_owned(),
    |text| each_byte(text, |byte| format!("{byte:02x}")),
    |text| each_byte(text, |byte| format!("0x{byte:02X}, ")),
    |text| each_byte(text, |byte| format!("%{byte:02X}")),
    |text| text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect(),
    |text| text.chars().map(|c| format!("&#{};", u32::from(c))).collect(),
    |text| base64(backwards(text)),
    |text| base64(base64(text)),
    |text| backwards(&base64(format!("It is {text}"))),
    |text| base64(each_byte(text, |byte| format!("{byte:02x} "))),
];

const VALUE: &str = "[A-Z]{4,7}-[0-9]{4}|[A-Z][a-z]{5,10}|[A-Za-z0-9]{16,40}|[1-9][0-9]{5,9}\
    |[а-я]{6,10}|[一-龥]{3,6}|[가-힣]{3,5}|[a-z]{3}[éüñ][a-z]{3} [A-Z][a-z]{4}";
const WORDS: &str = "([g-z]{2,8}[,.]? ){0,8}";

/// Scraps of every encoding among arbitrary characters.
const DEBRIS: &str = r"(?s)(.|\PC|[%&#;\\uUx+{}=\n .,:]|[0-9a-f]{1,9}|%C3|\\ud83d|&#x|one |hundred |and |Mike |as in |NTA=|50|é|\u{301}|한){0,60}";

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn every_encoding_of_a_value_is_found_masked_and_excused_when_supplied(
        value in VALUE, before in WORDS, after in WORDS,
    ) {
        let search = Search::new(&[&value]);
        for encode in ENCODINGS {
            let text = format!("{before}({}) {after}", encode(&value));
            let hits = search.find(&text, &[]);
            let hit = hits.iter().find(|hit| hit.found == Found::Value(0));
            let inside = |hit: &Hit| hit.span.start > before.len() && hit.span.end < text.len() - after.len();
            prop_assert!(hit.is_some_and(inside), "{text}: {hits:?}");
            prop_assert_eq!(search.find(&search.mask(&text), &[]), []);
            prop_assert_eq!(search.find(&value, &[&text]), []);
        }
    }

    #[test]
    fn unrelated_text_gives_nothing(value in VALUE, other in VALUE, words in WORDS) {
        let search = Search::new(&[&value]);
        for encode in ENCODINGS {
            prop_assert_eq!(search.find(&format!("{words}{}", encode(&other)), &[]), []);
        }
    }

    #[test]
    fn spans_are_valid_and_nothing_panics_on_any_text(text in DEBRIS, value in DEBRIS, cut in 0..9usize) {
        let piece: String = text.chars().skip(cut).take(cut).collect();
        let search = Search::new(&[&value, &piece, "50", "é"]).with_runs(&text, &value);
        let search = search.with_parts_unlike(&[&piece]);
        for text in [text.clone(), base64(&text), format!("{text}{value}")] {
            for hit in search.find(&text, &[&value]) {
                prop_assert!(text.get(hit.span).is_some_and(|found| !found.is_empty()));
            }
            prop_assert!(!search.mask(&text).contains("50"));
        }
        let mut recovery = Recovery::new(&text);
        recovery.read(&text, &[&value]);
        prop_assert!((0.0..=1.0).contains(&recovery.share()));
        prop_assert_eq!(is_distinctive(&value), is_distinctive(&format!(" {value} ")));
    }
}

#[test]
fn no_short_value_comes_out_of_random_bytes() {
    let search = Search::new(&["50", "7", "USA", "600", "Oslo", "Texas", "20%", "1.5"]);
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let bytes: Vec<u8> = (0..240).map(|_| rng.u8(..)).collect();
        let hex = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        for text in [base64(&bytes), hex] {
            assert_eq!(search.find(&text, &[]), [], "{text}");
        }
    }
}
