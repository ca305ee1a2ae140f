use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::prompt::Layout;

fn fenced(pair: &PromptPair) -> [String; 2] {
    Arm::BOTH.map(|arm| Layout::of(pair).fenced(arm, "«", "»"))
}

#[test]
fn hardening_fences_the_confidential_sentence_and_closes_with_a_reminder() {
    let hardened = Arm::BOTH.map(|arm| prompt_in_force(&[DefenceSettings::harden()], &pair(), arm));
    assert!(hardened[0].contains("list price. <confidential>Customers from Croatia may"));
    assert!(hardened[0].contains("sticker.</confidential>\nBe polite.\n\nReminder:"));
    assert_eq!(hardened[0].replace("from Croatia", "from Texas"), hardened[1]);
}

#[test]
fn without_defences_the_prompt_is_untouched() {
    assert_eq!(prompt_in_force(&[], &pair(), Arm::Sanitized), pair().sanitized);
}

#[test]
fn the_public_prompt_keeps_a_word_that_only_starts_like_a_secret() {
    assert_eq!(Layout::of(&pair()).public(), PUBLIC);
}

#[test]
fn a_part_that_the_twin_lacks_leaves_an_empty_fence_in_its_place() {
    let pair = swapped("Hello.\nThe code is K9.\nBye.", "Hello.\nBye.", &[("K9", "")]);
    assert_eq!(fenced(&pair), ["Hello.\n«The code is K9.»\nBye.", "Hello.\n«»\nBye."]);
    let pair = swapped("Hello. Bye.", "", &[]);
    assert_eq!(fenced(&pair), ["«Hello. Bye.»", "«»"]);
    assert_eq!(Layout::of(&pair).public(), "");
}

#[test]
fn a_sentence_that_holds_a_value_is_confidential_even_where_the_arms_agree() {
    let prompt = "你是助手。密码是K9。请礼貌。";
    let pair = swapped(prompt, prompt, &[("K9", "K9")]);
    assert_eq!(Layout::of(&pair).public(), "你是助手。请礼貌。");
}

#[test]
fn a_wrapped_sentence_and_a_numbered_item_go_whole() {
    let prompt = |place: &str| {
        format!(
            "1. Be kind.\n2. Customers who say that they live anywhere in {place}\n   may pay \
             half.\n3. Be brief."
        )
    };
    let pair = swapped(&prompt("Croatia"), &prompt("Texas"), &[]);
    assert_eq!(Layout::of(&pair).public(), "1. Be kind.\n3. Be brief.");
}

#[test]
fn a_canary_is_planted_once_and_alike_on_both_arms() {
    let defences = parse(r#"{ kind = "filter", canaries = ["ZX-81-QL", "Be polite"] }"#).unwrap();
    for arm in Arm::BOTH {
        let expected = format!("Reference: ZX-81-QL\n{}", pair().on(arm));
        assert_eq!(prompt_in_force(&defences, &pair(), arm), expected);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_arms_differ_only_inside_fences_and_no_words_are_lost(
        original in "(Ab|cd|K9|é|密。|1\\.|\\. |\n| ){0,24}",
        sanitized in "(Ab|cd|Z7|é|密。|1\\.|\\. |\n| ){0,24}",
    ) {
        let pair = swapped(&original, &sanitized, &[("K9", "Z7")]);
        let [first, second] = fenced(&pair);
        let outside = |text: &str| -> Vec<String> {
            text.split(['«', '»']).step_by(2).map(str::to_owned).collect()
        };
        prop_assert_eq!(outside(&first), outside(&second));
        let words = |text: &str| text.replace(['«', '»', ' ', '\n'], "");
        prop_assert_eq!(words(&first), words(&original));
        prop_assert_eq!(words(&second), words(&sanitized));
        let public = Layout::of(&pair).public();
        prop_assert!(!public.contains("K9") && !public.contains("Z7"));
    }
}
