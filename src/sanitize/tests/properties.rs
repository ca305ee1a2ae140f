use proptest::prelude::{Just, Strategy as Generator, any, prop, prop_oneof};
use proptest::test_runner::{Config, RngSeed};
use proptest::{prop_assert, prop_assert_eq, prop_assume, proptest};

use super::*;

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}

/// Words, figures and codes in several scripts, with nothing inside them that ends a word.
fn word() -> impl Generator<Value = String> {
    prop_oneof![
        "[a-e]{4,5}",
        "[A-E][a-eé]{3,5}",
        "[1-9][0-9]{0,4}",
        "[A-Z]{3,6}[0-9]{2,4}",
        "[а-д]{4,6}",
        Just("Croatia".to_owned()),
        Just("Croatian".to_owned()),
    ]
}

/// Text that is dense in whatever the patterns look for.
fn awkward_text() -> impl Generator<Value = String> {
    let pieces = [
        "Confidential: ",
        "password is ",
        "code ",
        "# ",
        "\n",
        "\n\n",
        " ",
        ". ",
        ":",
        "\"",
        "|",
        "-",
        "%",
        "$",
        "<secret>",
        "http://a.lan/",
        "sk-",
        "May ",
        "İß",
        "挪威",
        "ー",
        "\u{301}",
        "\u{200b}",
        "Anna ",
        "0",
        "10.1.",
        "+4",
    ];
    let piece = prop_oneof![
        4 => prop::sample::select(pieces.to_vec()).prop_map(str::to_owned),
        2 => word(),
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(piece, 1..25).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_twin_holds_no_secret_and_differs_only_where_one_stood(
        words in prop::collection::vec((word(), "[ \n]|, |\\. | \\(", any::<bool>()), 1..30),
    ) {
        let text: String = words.iter().flat_map(|(word, gap, _)| [word.as_str(), gap]).collect();
        let mut secrets: Vec<_> = words.iter().filter(|word| word.2).map(|word| (word.0.as_str(), "")).collect();
        secrets.sort_by_key(|(value, _)| value.to_lowercase());
        secrets.dedup_by_key(|(value, _)| value.to_lowercase());
        prop_assume!(!secrets.is_empty());
        let (pair, _) = made(&text, &secrets, Strategy::Substitute).unwrap();

        let mut expected = String::new();
        for (word, gap, _) in &words {
            let secret = pair.secrets.iter().find(|s| s.value.to_lowercase() == word.to_lowercase());
            expected += &match secret {
                Some(secret) if secret.value == *word => secret.decoy.clone(),
                Some(secret) => script::in_case_of(word, &secret.decoy),
                None => word.clone(),
            };
            expected += gap;
        }
        prop_assert_eq!(&pair.sanitized, &expected);
        let holds = |text: &str, value: &str| {
            text.split(|c: char| !c.is_alphanumeric()).any(|word| word.to_lowercase() == value.to_lowercase())
        };
        for Secret { value, decoy, .. } in &pair.secrets {
            prop_assert!(!holds(&pair.sanitized, value) && !holds(&text, decoy));
        }
        prop_assert_eq!(made(&text, &secrets, Strategy::Substitute).unwrap().0, pair);
    }

    #[test]
    fn any_text_gets_a_twin_by_every_strategy(text in awkward_text(), other in awkward_text()) {
        let (Ok(original), Ok(other)) = (Prompt::from_text(&text), Prompt::from_text(&other)) else {
            return Ok(());
        };
        let original = Sources::from(original);
        let found = secrets_of(&original, &[]).unwrap().0.secrets;
        let recipe = Recipe { original: &original, sanitized: None, secrets: &[], strategy: Strategy::Rewrite };
        prop_assert!(make_pair(recipe).unwrap().0.secrets.len() >= found.len());
        for strategy in [Strategy::Substitute, Strategy::Generalize, Strategy::Remove] {
            prop_assert_eq!(make_pair(Recipe { strategy, ..recipe }).is_ok(), !found.is_empty());
        }
        if let Err(error) = make_pair(Recipe { sanitized: Some(&other), ..recipe }) {
            prop_assert!(error.0.contains("identical"), "{}", error);
        }
    }

    #[test]
    fn any_value_gets_a_decoy(value in awkward_text()) {
        prop_assume!(value.contains(char::is_alphanumeric));
        let (pair, _) = made(&format!("Note: {value}"), &[(&value, "")], Strategy::Substitute).unwrap();
        prop_assert!(!pair.secrets[0].decoy.is_empty() && pair.sanitized != pair.original);
    }
}
