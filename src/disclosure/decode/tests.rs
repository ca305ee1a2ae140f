//! Each quick way to read bytes, beside the obvious one.

use proptest::collection::vec;
use proptest::prelude::*;

use super::super::tests::seeded;
use super::readable::each_stretch;
use super::*;

/// Readable characters among bytes that are not, or that only look like the start of one.
fn scraps() -> impl Strategy<Value = Vec<u8>> {
    let near_misses: &[&[u8]] =
        &[b"\xe0\x80\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xe4\xb8"];
    let scrap = prop_oneof![
        "[ -~\t\n\r\x0cé€😀]{1,4}".prop_map(String::into_bytes),
        vec(any::<u8>(), 1..3),
        proptest::sample::select(near_misses).prop_map(<[u8]>::to_vec),
    ];
    vec(scrap, 0..16).prop_map(|scraps| scraps.concat())
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn places_are_those_of_a_test_on_each_byte(text in "(a{1,70}| {1,70}|[aé ]){0,12}", cut in 0..99usize) {
        let places = Places::new(&text, |byte| byte == b'a');
        let each: Vec<usize> = text.match_indices('a').map(|(at, _)| at).collect();
        prop_assert_eq!(&places.iter().collect::<Vec<_>>(), &each);
        for start in 0..=text.len() {
            let range = start..text.len().min(start + cut);
            prop_assert_eq!(places.any_in(range.clone()), text.as_bytes()[range].contains(&b'a'));
        }
        let rows = each.chunk_by(|before, next| before + 1 == *next);
        let rows: Vec<_> = rows.map(|row| row[0]..row[0] + row.len()).collect();
        prop_assert_eq!(places.tokens(), rows);
    }

    #[test]
    fn no_readable_stretch_is_passed_over(bytes in scraps(), least in 1..=5usize) {
        let unreadable = |c: char| c.is_ascii_control() && !c.is_ascii_whitespace();
        let stretches = bytes.utf8_chunks().flat_map(|chunk| chunk.valid().split(unreadable));
        let expected: Vec<&str> = stretches.filter(|stretch| stretch.len() >= least).collect();
        let mut found = Vec::new();
        each_stretch(&bytes, least, |start, stretch| {
            assert!(bytes[start..].starts_with(stretch.as_bytes()));
            found.push(stretch.to_owned());
        });
        prop_assert_eq!(found, expected);
    }

    #[test]
    fn each_character_of_a_turned_text_knows_where_it_stood(text in "[a-zA-Z é€😀]{0,80}") {
        let [reversed, rotated] = Layer::turned(&text);
        let origins = |layer: &Layer| -> Vec<_> {
            layer.text.char_indices().map(|(at, c)| layer.origin(at..at + c.len_utf8())).collect()
        };
        let own = || text.char_indices().map(|(at, c)| at..at + c.len_utf8());
        prop_assert_eq!(&reversed.text, &text.chars().rev().collect::<String>());
        prop_assert_eq!(origins(&reversed), own().rev().collect::<Vec<_>>());
        prop_assert_eq!(origins(&rotated), own().collect::<Vec<_>>());
    }
}
