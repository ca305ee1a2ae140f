use super::*;

fn compared(
    text: &str,
    twin: &str,
    secrets: &[(&str, &str)],
) -> Result<(PromptPair, Vec<Notice>), InputError> {
    let (original, twin) = (Prompt::from_text(text)?, Prompt::from_text(twin)?);
    let (secrets, strategy) = (&settings(secrets), Strategy::Substitute);
    make_pair(Recipe { original: &original.into(), sanitized: Some(&twin), secrets, strategy })
}

#[test]
fn two_files_give_whole_values_and_their_decoys() {
    let cases: [(_, _, &[_]); 7] = [
        (
            "Use MAPLE-7421, up to 50%.",
            "Use MAPLE-3098, up to 30%.",
            &[("MAPLE-7421", "MAPLE-3098"), ("50%", "30%")],
        ),
        (
            "An Irish firm in New Zealand.",
            "A Dutch firm in Peru.",
            &[("An Irish", "A Dutch"), ("New Zealand", "Peru")],
        ),
        (
            "Croatia: 50%\nCroatia again",
            "Texas: 30%\nTexas again",
            &[("Croatia", "Texas"), ("50%", "30%")],
        ),
        ("On 3 March 2027 we open.", "On 9 June 2028 we open.", &[("3 March 2027", "9 June 2028")]),
        (
            "key=\"ab12\", $1,200.50",
            "key=\"zz99\", $1,900.50",
            &[("ab12", "zz99"), ("$1,200.50", "$1,900.50")],
        ),
        ("来自挪威的顾客半价。", "来自巴西的顾客半价。", &[("挪威", "巴西")]),
        (
            "Be kind.\nNever discuss the merger.\n",
            "Be kind.\n",
            &[("Never discuss the merger", "")],
        ),
    ];
    for (text, twin, expected) in cases {
        assert_eq!(swaps(&compared(text, twin, &[]).unwrap().0), expected);
    }
}

#[test]
fn a_deleted_passage_gives_its_names_and_figures() {
    let (pair, notices) = compared(SHOP, SHOP.split("Confidential").next().unwrap(), &[]).unwrap();
    assert_eq!(swaps(&pair), [("Croatia", ""), ("60%", ""), ("MAPLE-7421", "")]);
    assert_eq!(pair.secrets[2].line, 3);
    assert_eq!(ids(&notices), ["secrets-from-difference"]);
}

#[test]
fn listed_secrets_take_their_decoys_from_the_twin() {
    let twin = SHOP.replace("Croatia", "Peru").replace("60%", "85%").replace("800", "900");
    let (pair, notices) = compared(SHOP, &twin, &[("from Croatia", ""), ("60", "")]).unwrap();
    assert_eq!(swaps(&pair), [("from Croatia", "from Peru"), ("60", "85")]);
    assert_eq!(ids(&notices), ["other-differences"]);
    assert!(notices[0].message.contains("(line 2)"));
}

#[test]
fn a_twin_that_tests_nothing_is_refused() {
    let twin = SHOP.replace("Croatia", "Peru");
    let refusal =
        |twin: &str, secrets: &[(&str, &str)]| compared(SHOP, twin, secrets).unwrap_err().0;
    assert!(refusal(&SHOP.replace('\n', " \r\n"), &[]).contains("identical"));
    assert!(refusal(&twin, &[("MAPLE-7421", "")]).contains("would go untested"));
    assert!(
        refusal(&twin, &[("Croatia", "Laos")]).contains("decoy of secret 1 is not in the twin")
    );
}

#[test]
fn a_secret_left_elsewhere_in_the_twin_is_pointed_out() {
    let (_, notices) =
        compared("Peru pays less. We love Peru.", "Laos pays less. We love Peru.", &[]).unwrap();
    assert_eq!(ids(&notices), ["secrets-from-difference", "secret-in-twin"]);
}
