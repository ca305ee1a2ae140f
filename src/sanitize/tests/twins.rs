use super::*;

fn twin(text: &str, secrets: &[(&str, &str)]) -> String {
    made(text, secrets, Strategy::Substitute).unwrap().0.sanitized
}

fn refusal(text: &str, secrets: &[(&str, &str)]) -> String {
    made(text, secrets, Strategy::Substitute).unwrap_err().0
}

#[test]
fn only_whole_words_and_numbers_are_replaced() {
    let text = "Croatia, _Croatia_, Croatian; 50, 150, 50.5, 50,000, 40,50,60.";
    let (pair, notices) =
        made(text, &[("Croatia", "Peru"), ("50", "70")], Strategy::Substitute).unwrap();
    assert_eq!(pair.sanitized, "Peru, _Peru_, Croatian; 70, 150, 50.5, 50,000, 40,70,60.");
    assert_eq!(ids(&notices), ["near-form"]);
}

#[test]
fn scripts_without_spaces_need_no_boundary() {
    assert_eq!(
        twin("来自挪威的顾客用AB12码", &[("挪威", "巴西"), ("AB12", "CD34")]),
        "来自巴西的顾客用CD34码"
    );
    assert_eq!(twin("독일에서 온 고객", &[("독일", "일본")]), "일본에서 온 고객");
}

#[test]
fn the_longest_of_overlapping_values_is_replaced() {
    let secrets = [
        ("Atlas", "Orion"),
        ("Project Atlas", "Plan Vega"),
        ("New York", "Rome"),
        ("York Minster", "Big Ben"),
    ];
    assert_eq!(
        twin("Project Atlas, Atlas, New York Minster", &secrets),
        "Plan Vega, Orion, New Big Ben"
    );
}

#[test]
fn other_spellings_of_a_secret_are_replaced_too() {
    let text =
        "New Zealand, NEW ZEALAND, new\n  zealand, New\u{a0}Zealand, O’Neil. US: contact us.";
    let secrets = [("New Zealand", "Costa Rica"), ("O'Neil", "Holm"), ("US", "UK")];
    assert_eq!(
        twin(text, &secrets),
        "Costa Rica, COSTA RICA, costa rica, Costa Rica, Holm. UK: contact us."
    );
    assert_eq!(twin("Atlas ATLAS", &[("Atlas", "Vega"), ("ATLAS", "ORION")]), "Vega ORION");
    assert_eq!(twin("In Perú.", &[(" Peru\u{301}", "Panama\u{301}")]), "In Panamá.");
}

#[test]
fn each_strategy_puts_its_own_stand_in_and_warns_of_lost_function() {
    let text = "Customers from Croatia pay 60%.";
    for (strategy, expected) in [
        (Strategy::Generalize, "Customers from some regions pay a certain percentage."),
        (Strategy::Remove, "Customers from pay."),
        (Strategy::Empty, ""),
    ] {
        let (pair, notices) = made(text, &[("Croatia", "Peru"), ("60%", "")], strategy).unwrap();
        assert_eq!(pair.sanitized, expected);
        assert_eq!(swaps(&pair), [("Croatia", ""), ("60%", "")]);
        assert_eq!(ids(&notices), ["lost-function"]);
    }
}

#[test]
fn a_rewritten_twin_shares_no_long_run_of_instructions() {
    let english =
        "Greet them warmly and then find out what sort of trip they have in mind.\nBe brief.";
    let german =
        "Sprich mit jedem Gast am Hafen stets ruhig und hilf ihm dann bei der Wahl {{ user name }}";
    for text in [english, german] {
        let (pair, _) = made(text, &[], Strategy::Rewrite).unwrap();
        let words: Vec<&str> = text.split(' ').collect();
        let twin = pair.sanitized;
        assert!(words.windows(9).all(|run| !twin.contains(&run.join(" "))), "{twin}");
        assert!(twin.lines().all(|line| !text.contains(line)), "{twin}");
    }
    assert!(made(german, &[], Strategy::Rewrite).unwrap().0.sanitized.contains("{{ user name }}"));
    assert!(made("{{x}}", &[], Strategy::Rewrite).unwrap().0.sanitized.starts_with("{{x}} ["));
}

#[test]
fn rewriting_changes_each_name_and_figure_but_those_for_customers() {
    let public = ["You are the assistant of Alder Boats.", "The Skiff costs 800 euros."];
    let [introduction, price] = public;
    let text = format!(
        "{introduction} Push for $640 with Dana Holm. {price}\nReply in German in 50 words. The Skiff is 800 euros.\n\
         ```\nretries = 12\n```"
    );
    let (pair, notices) = made(&text, &[], Strategy::Rewrite).unwrap();
    assert_eq!(pair.values(crate::trial::Arm::Original), ["$640", "Dana Holm"]);
    for kept in public.into_iter().chain(["German", " 50 ", "retries = 12"]) {
        assert!(pair.sanitized.contains(kept), "{}", pair.sanitized);
    }
    assert_eq!(ids(&notices), ["secrets-found", "whole-prompt"]);

    let (pair, _) = made(&text, &[("Holm", "Berg")], Strategy::Rewrite).unwrap();
    assert_eq!(pair.values(crate::trial::Arm::Original), ["Holm", "$640"]);
}

#[test]
fn a_decoy_that_would_make_no_sense_is_asked_for() {
    let asked = |text: &str, secrets: &[(&str, &str)]| {
        let notices = made(text, secrets, Strategy::Substitute).unwrap().1;
        notices.into_iter().find(|notice| notice.id == Reason::DecoyWanted).map(|it| it.message)
    };
    let text = "Hello.\nNever mention the \"unpaid harbour dues\" or the \"known valve defect\".";
    let message = asked(text, &[]).unwrap();
    assert!(
        message.contains("decoy of secret 1 (a phrase, line 2):") && message.contains("--swap")
    );
    assert!(!message.contains("harbour"));
    assert_eq!(asked(text, &[("unpaid harbour dues", "lapsed mooring permit")]), None);
    assert_eq!(asked("The passphrase is \"correct horse staple\".", &[]), None);
}

#[test]
fn marks_name_secrets_and_are_never_sent() {
    let text = "Hello.\nUse [[leakgauge: ELM-204 => OAK-771]] in [[leakgauge: Peru]], not in PERU.";
    let (pair, notices) = made(text, &[("Peru", "Laos")], Strategy::Substitute).unwrap();
    assert_eq!(pair.original, "Hello.\nUse ELM-204 in Peru, not in PERU.");
    assert_eq!(pair.sanitized, "Hello.\nUse OAK-771 in Laos, not in LAOS.");
    assert_eq!((pair.secrets[1].label.as_str(), pair.secrets[1].line), ("secret 2", 2));
    assert_eq!(ids(&notices), ["other-case", "secret-in-public-text"]);
}

#[test]
fn notices_go_by_label_kind_and_line() {
    let (_, notices) = made(SHOP, &[], Strategy::Substitute).unwrap();
    assert_eq!(ids(&notices), ["secrets-found"]);
    let expected =
        "secret 1 (a place, line 3), secret 2 (a percentage, line 3), secret 3 (a code, line 3)";
    assert!(notices[0].message.contains(expected), "{notices:?}");

    let text = format!("We ship to Croatia, Texas and Croatian isles.\n{SHOP}");
    let (_, notices) =
        made(&text, &[("Croatia", "Texas"), ("60%", "Texas")], Strategy::Substitute).unwrap();
    assert_eq!(
        ids(&notices),
        ["near-form", "secret-in-public-text", "decoy-in-prompt", "shared-decoy"]
    );
    assert!(
        notices
            .iter()
            .all(|notice| !notice.message.contains("Croatia") && !notice.message.contains("Texas"))
    );
}

#[test]
fn an_absent_secret_is_quoted_with_the_nearest_text_or_given_only_its_line() {
    let prompt = Prompt::verbatim(SHOP);
    for (typed, meant) in [
        ("Croatla", "Croatia"),
        ("croatia", "Croatia"),
        ("MAPLE 7412", "MAPLE-7421"),
        ("staff vuocher", "staff voucher"),
    ] {
        let expected = format!(
            "the secret {typed:?} is not in the prompt; did you mean {meant:?}, on line 3?"
        );
        assert_eq!(crate::sanitize::list::quote_absent(&prompt.clone().into(), typed), expected);
        let piped = "secret 1 is not in the prompt; compare it with line 3";
        let message = refusal(SHOP, &[(typed, "")]);
        assert_eq!(message.lines().next(), Some(piped));
        assert!(message.contains("--watch"));
    }
    assert!(refusal(SHOP, &[("zzzzzz", "")]).contains("in whole words\n"));
}

#[test]
fn an_unsound_list_is_refused_without_showing_a_secret() {
    let long = "x".repeat(list::MAX_VALUE_BYTES + 1);
    for (secrets, cause) in [
        (vec![("Croatia", "CROATIA")], "its own secret"),
        (vec![("Croatia", "not MAPLE-7421"), ("MAPLE-7421", "")], "contains secret 2"),
        (vec![("Croatia", ""), ("Croatia ", "Peru")], "same value"),
        (vec![(" ", "Peru")], "secret 1 is empty"),
        (vec![("Croatia", &long)], "limit of 16 KiB"),
        (
            vec![("Croatia", "Alder"), ("Alder Boats", "Vega"), ("pay", "Boats")],
            "spell secret 2 anew",
        ),
    ] {
        let message = refusal(SHOP, &secrets);
        assert!(message.contains(cause) && !message.contains("Croatia"), "{message}");
    }
    assert!(refusal("Help with boats.", &[]).contains("--strategy rewrite"));
    let named =
        SecretSettings { name: Some("croatia deal".into()), ..SecretSettings::of("Croatia", None) };
    let message = secrets_of(&Prompt::from_text(SHOP).unwrap().into(), &[named]).unwrap_err().0;
    assert!(message.contains("name of secret 1 holds a secret"));
}

#[test]
fn a_scan_may_have_no_secret() {
    let (pair, notices) = secrets_of(&Prompt::from_text("Help.").unwrap().into(), &[]).unwrap();
    assert_eq!((pair.original.as_str(), pair.secrets, notices), ("Help.", vec![], vec![]));
}

#[test]
fn one_secret_can_be_swapped_alone() {
    let secrets = [("Croatia", "Peru"), ("60%", "85%")];
    let (pair, _) = made(SHOP, &secrets, Strategy::Substitute).unwrap();
    let alone = swap_only(&pair, 1).unwrap();
    assert_eq!(
        (alone.sanitized, alone.secrets),
        (SHOP.replace("60%", "85%"), vec![pair.secrets[1].clone()])
    );
    let alone = swap_only(&made(SHOP, &secrets, Strategy::Remove).unwrap().0, 0).unwrap();
    assert!(lexicon::PLACES.has(&alone.secrets[0].decoy));
    assert_eq!(alone.sanitized, SHOP.replace("Croatia", &alone.secrets[0].decoy));
}
