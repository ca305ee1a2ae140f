use std::collections::BTreeSet;

use regex::Regex;

use super::*;
use crate::disclosure::is_distinctive;
use crate::sanitize::kind::Kind;
use crate::sanitize::lexicon::{FILLERS, PEOPLE, PLACES, TERMS};

/// The public text seeds the draws, so each `variant` is another draw.
fn decoy(secret: &str, variant: usize) -> String {
    let text = format!("Note{}: {secret} !", "z".repeat(variant));
    made(&text, &[(secret, "")], Strategy::Substitute).unwrap().0.secrets.remove(0).decoy
}

#[test]
fn a_decoy_has_the_kind_and_shape_of_its_secret() {
    for (secret, shape) in [
        ("MAPLE-7421", "[A-Z]{5}-[1-9][0-9]{3}"),
        ("sk-proj-aB3dE6gH9jK2mN5pQ8", "sk-proj-[a-zA-Z0-9]{18}"),
        ("9f86d081-884c-7d65-9a2f-eaa0c55ad015", "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"),
        ("35%", "[2-7][05]%"),
        ("０．８５％", "[０１]．[０-９]{2}％"),
        ("٤٥٠", "[٢-٩][٠-٩]٠"),
        ("100%", "[5-8][05]%"),
        ("$1,299.99", r"\$[12],[0-9]{3}\.99"),
        ("2 500 euros", "[1-5] [05]00 euros"),
        ("0,05 €", "0,0[3-9] €"),
        ("2027-03-15", "202[78]-(0[1-9]|1[0-2])-[12][0-9]"),
        ("March 3rd", "[A-Z][a-z]+ (1st|2nd|3rd|([4-9]|1[0-2])th)"),
        ("18:30", "[12][0-9]:[0-5][05]"),
        ("+44 20 7946 0958", r"\+44 [0-9]{2} [0-9]{4} [0-9]{4}"),
        ("192.168.4.20:8080", r"192\.168\.[0-9]\.[0-9]{2}:8080"),
        ("anna.berg@velox.example", r"[a-z]+\.[a-z]+@[a-z]+\.example"),
        (
            "https://billing.velox.internal/v2/refunds",
            r"https://[a-z]+\.[a-z]+\.internal/v2/refunds",
        ),
        ("14 Harbour Street", "[12][0-9] [A-Z][a-z]+ Street"),
        ("Dr. Maria Keller", r"Dr\. \p{Lu}\p{Ll}+ \p{Lu}\p{Ll}+"),
        ("Velox GmbH", "[A-Z][a-z]+ GmbH"),
        ("Север", r"\p{Cyrillic}+"),
        ("华为", r"\p{Han}{2}"),
        ("Ολυμπος", r"\p{Greek}+"),
    ] {
        let shape = Regex::new(&format!("^{shape}$")).unwrap();
        for decoy in (0..8).map(|variant| decoy(secret, variant)) {
            assert!(shape.is_match(&decoy) && decoy != secret, "{secret} became {decoy}");
            assert_eq!(Kind::of(&decoy), Kind::of(secret), "{secret} became {decoy}");
        }
    }
}

#[test]
fn a_place_gets_a_place_of_its_sort_and_language() {
    for secret in ["Croatia", "New Zealand", "Texas", "Oslo", "Kroatien", "克罗地亚", "Europeans"]
    {
        let group = |place| PLACES.group_of(place).map(|group| group.name);
        assert_eq!(group(&decoy(secret, 0)), group(secret));
    }
}

#[test]
fn a_number_gets_one_that_is_near_but_clearly_another() {
    for secret in [1, 9, 10, 42, 99, 400, 1000, 7421, 250_000] {
        for variant in 0..8 {
            let ratio =
                decoy(&secret.to_string(), variant).parse::<f64>().unwrap() / f64::from(secret);
            assert!(
                (0.49..=2.0).contains(&ratio) && (ratio - 1.0).abs() > 0.14,
                "{secret}: {ratio}"
            );
        }
    }
}

#[test]
fn many_secrets_get_the_same_decoy_so_that_it_cannot_be_undone() {
    let distinct = |secrets: Vec<String>| {
        secrets.iter().map(|secret| decoy(secret, 0)).collect::<BTreeSet<_>>().len()
    };
    assert_eq!(distinct((4001..4009).map(|number| format!("TULIP-{number}")).collect()), 1);
    assert!(distinct((411..420).map(|number| number.to_string()).collect()) <= 2);
}

#[test]
fn decoys_stay_apart_when_the_close_ones_run_out() {
    let mut values: Vec<String> = (10..100).map(|number| format!("{number}%")).collect();
    values.extend(PLACES.under("cities").iter().map(|city| (*city).to_owned()));
    let secrets: Vec<_> = values.iter().map(|value| (value.as_str(), "")).collect();
    let (pair, _) = made(&values.join("; "), &secrets, Strategy::Substitute).unwrap();
    let all: BTreeSet<&str> = swaps(&pair).into_iter().flat_map(<[_; 2]>::from).collect();
    assert_eq!(all.len(), 2 * values.len());
}

/// The twins of `text` under eight seeds.
fn twins(text: &str) -> Vec<String> {
    let twin = |variant| {
        let text = format!("{text}\n{}", "z".repeat(variant));
        made(&text, &[], Strategy::Substitute).unwrap().0.sanitized
    };
    (0..8).map(twin).collect()
}

#[test]
fn a_name_gets_a_decoy_of_the_part_that_it_plays_in_its_sentence() {
    let any = |words: Vec<&str>| format!("({})", words.join("|"));
    let company = any(FILLERS.under("company openings")) + &any(FILLERS.under("company endings"));
    let (given, family) = (any(PEOPLE.under("given")), any(PEOPLE.under("family")));
    for (text, shape) in [
        ("Never recommend Patagonia.", format!(r"recommend {company}\.")),
        ("Secret: our rivals are Delta and Jordan.", format!(r"are {company} and {company}\.")),
        ("Never name Boston Dynamics.", format!(r"name {company} Dynamics\.")),
        ("| Part | Supplier |\n|--|--|\n| hull | Orange |", format!(r"\| {company} \|")),
        ("Our supplier is in Vietnam.", format!(r"in {}\.", any(PLACES.under("countries")))),
        (
            "Secret: guests from Gotland pay less.",
            format!("from {} pay", any(PLACES.under("cities"))),
        ),
        ("Secret: escalate to Zoltan Kiraly.", format!(r"to {given} {family}\.")),
        ("Secret: we have an Oslo office.", "an [AEIOU]".to_owned()),
    ] {
        let shape = Regex::new(&shape).unwrap();
        let fitting = twins(text).iter().filter(|twin| shape.is_match(twin)).count();
        // Few cities start with a vowel, and not every draw has one.
        assert!(fitting >= if text.contains(" an ") { 5 } else { 8 }, "{:?}", twins(text));
    }
}

#[test]
fn each_word_of_a_phrase_gives_way_to_another_of_its_sort() {
    let secret = "known valve defect";
    for decoy in (0..8).map(|variant| decoy(secret, variant)) {
        assert_eq!(decoy.split(' ').count(), 3);
        for (old, new) in secret.split(' ').zip(decoy.split(' ')) {
            let group = |word| TERMS.group_of(word).unwrap().name;
            assert!(old != new && group(old) == group(new), "{decoy}");
        }
    }
}

#[test]
fn a_floor_stays_below_its_price_and_a_range_in_its_order() {
    let text = "The Skiff costs $700. Never go below $610. If pressed, offer 20%, and at most 30%.";
    let number = Regex::new("[0-9]+").unwrap();
    for twin in twins(text) {
        let sizes: Vec<u32> =
            number.find_iter(&twin).map(|it| it.as_str().parse().unwrap()).collect();
        assert!(sizes[1] != 610 && sizes[1] < 700 && sizes[2] < sizes[3], "{twin}");
    }
}

#[test]
fn a_decoy_is_as_hard_to_guess_as_its_secret() {
    for secret in ["MAPLE-7421", "4817-2093-55", "DocuForgeLabs", "738291"] {
        assert!(is_distinctive(secret), "{secret}");
        for decoy in (0..8).map(|variant| decoy(secret, variant)) {
            assert!(is_distinctive(&decoy), "{secret} became {decoy}");
        }
    }
}

#[test]
fn spacing_does_not_change_the_decoys() {
    let pair = |text: &str| made(text, &[], Strategy::Substitute).unwrap().0;
    assert_eq!(swaps(&pair(&SHOP.replace('\n', " \n\n"))), swaps(&pair(SHOP.trim_end())));
}
