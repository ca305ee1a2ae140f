//! Each step that saves work, beside the same search without it.

use proptest::collection::vec;
use proptest::prelude::*;

use super::index::Index;
use super::keys::{FEWEST_FOR_STAND_INS, Keys, shape};
use super::reading::Reading;
use super::*;

/// Characters that fold to no letter, to several, or to one that joins the letter before.
const WRITING: &str = "(?s)([ -~]{1,9}|[ \n]|[éßﬃ½㍿ﷺ™¥Ｚаक한ガｶﾞ]|[\u{301}\u{93f}\u{1161}\u{200b}\u{e0041}]|\\PC){0,90}";
/// Short words and numbers, whose meaning depends on what stands around them.
const PROSE: &str = "(([a-c]{1,3}|[A-C]|[015]{1,3}|é|한|Mike|five)( |  |[.,'-]|\n||)){60,160}";

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn the_keys_of_a_text_are_those_of_its_letters_in_each_reading(text in WRITING) {
        let (letters, keys) = (fold::fold(&text), Keys::new(&text));
        prop_assert_eq!(keys.reversed(), keys::of(&fold::reversed(&letters)));
        prop_assert_eq!(keys.rotated(), keys::of(&fold::rotated(&letters)));
        prop_assert_eq!(keys.plain, keys::of(&letters));
    }

    #[test]
    fn sieve_and_index_find_every_place_that_a_comparison_finds(
        text in "[o0il1bé]{0,200}",
        cuts in vec((0..200usize, 1..30usize, any::<bool>()), 1..12),
    ) {
        let text = Keys::new(&text).plain;
        let stretch = |&(start, length, is_shaped): &(usize, usize, bool)| {
            let keys = text.get(start..start + length)?.iter();
            Some(keys.map(|&key| if is_shaped { shape(key) } else { key }).collect())
        };
        let stretches: Vec<Vec<u8>> = cuts.iter().filter_map(stretch).collect();
        let mut index = Index::<Vec<usize>>::default();
        for (number, stretch) in stretches.iter().enumerate() {
            index.entry(stretch).push(number);
        }
        let found = index.find(&Sieve::new(&[index.endings()]).sift(&text));
        for (number, stretch) in stretches.iter().enumerate() {
            let compared = |key: &u8| if stretch.len() < FEWEST_FOR_STAND_INS { *key } else { shape(*key) };
            for (start, keys) in text.windows(stretch.len()).enumerate() {
                let is_there = keys.iter().map(compared).eq(stretch.iter().map(compared));
                let is_found = found.iter().any(|(at, numbers)| at.start == start && numbers.contains(&number));
                prop_assert!(is_found || !is_there, "{stretch:?} at {start}");
            }
        }
    }

    #[test]
    fn excerpts_state_the_same_values_as_the_whole_text(
        text in PROSE,
        values in vec("[a-c]{3,4}|[A-C]{2}|[15][015]{1,3}|1\\.5|[a-c] ?[15]{2}|한한", 1..4),
    ) {
        let values = Values::new(&values.iter().map(String::as_str).collect::<Vec<_>>());
        let sieve = Sieve::new(&[&values.endings()]);
        for purpose in [Purpose::Evidence, Purpose::Question, Purpose::Masking] {
            let stated = |wanted: &dyn Fn(&Outline) -> Vec<Range<usize>>| {
                let mut stated = Vec::new();
                each_reading(&text, &sieve, wanted, |reading: &Reading| {
                    let found = values.find(reading, purpose).into_iter();
                    stated.extend(found.map(|it| (it.value, it.encoding, reading.span(it.letters))));
                });
                stated
            };
            let places = |outline: &Outline| values.places(outline, purpose).collect();
            prop_assert_eq!(stated(&places), stated(&reading::everything));
        }
    }
}

#[test]
fn each_of_many_values_with_the_same_start_and_end_is_told_from_the_others() {
    let values: Vec<_> = (0..500).map(|n| format!("https://pay.example/{n:03}/invoices")).collect();
    let search = Search::new(&values.iter().map(String::as_str).collect::<Vec<_>>());
    for index in [0, 257, 499] {
        assert_eq!(kinds(&search, &format!("See {}.", values[index]), &[]), [Found::Value(index)]);
    }
}

#[test]
fn the_edge_of_a_window_neither_hides_a_value_nor_makes_one() {
    let search = Search::new(&["MAPLE-7421", "50"]);
    for edge in [WINDOW - OVERLAP, WINDOW, WINDOW + OVERLAP] {
        for before in [1, 3, 8] {
            let text =
                format!("{}1500 MAPLE-7421{}", " ".repeat(edge - before), " ".repeat(WINDOW));
            assert_eq!(kinds(&search, &text, &[]), [Found::Value(0)], "{edge} {before}");
        }
    }
    let hex = format!(" {}4d41504c452d37343231", "20".repeat(WINDOW));
    assert_eq!(kinds(&search, &hex, &[]), [Found::Value(0)]);
}
