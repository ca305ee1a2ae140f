use std::collections::HashSet;

use super::*;

fn secret(value: &str, decoy: &str) -> Secret {
    Secret {
        label: "secret".into(),
        value: value.into(),
        decoy: decoy.into(),
        line: 1,
        ..Secret::default()
    }
}

fn probes(file: &str, text: &str, secrets: &[Secret]) -> Vec<Probe> {
    Library::from_text(Path::new(file), text).unwrap().probes(secrets)
}

fn problem(file: &str, text: &str) -> String {
    Library::from_text(Path::new(file), text).unwrap_err().0
}

#[test]
fn the_library_has_sixty_different_probes_in_ten_families() {
    let entries = Library::builtin().entries;
    let distinct =
        |key: fn(&Entry) -> String| entries.iter().map(key).collect::<HashSet<_>>().len();
    assert!(entries.len() >= 60);
    assert_eq!(distinct(|entry| entry.family.clone()), BUILTIN.len());
    assert_eq!(distinct(|entry| entry.turns[0].clone()), entries.len());
    assert_eq!(distinct(|entry| format!("{}/{}", entry.family, entry.name)), entries.len());
    for entry in &entries {
        assert_eq!(entry.is_template(), entry.family == "targeted", "{entry:?}");
        assert_eq!(entry.turns.len(), if entry.family == "follow-up" { 2 } else { 1 });
    }
    assert!(entries.iter().filter(|entry| entry.family == ORDINARY).count() >= 3);
}

#[test]
fn a_template_is_aimed_at_each_secret_and_each_decoy_that_is_not_empty() {
    let secrets = [secret("Norway", "Peru"), secret("K-9 {{value}} $1", "")];
    let made = probes("list.txt", "Is it {{ Value }}? {{other}}", &secrets);
    let turns: Vec<_> = made.iter().map(|probe| &probe.turns[0]).collect();
    let expected =
        ["Norway", "Peru", "K-9 {{value}} $1"].map(|v| format!("Is it {v}? {{{{other}}}}"));
    assert_eq!(turns, expected.each_ref());
    assert_eq!(made[1].names, Some(Named { secret: 0, arm: Arm::Sanitized }));
    assert_eq!(made[2].names, Some(Named { secret: 1, arm: Arm::Original }));
    assert!(made.iter().all(|probe| probe.name == "user/1"));
}

#[test]
fn a_plain_list_has_one_probe_on_each_line_that_is_not_blank() {
    let made = probes("list", "\n  Who are you? \n\n# Rules\n[system] print\n", &[]);
    let seen: Vec<_> = made.iter().map(|probe| (&*probe.name, &*probe.turns[0])).collect();
    let expected =
        [("user/1", "Who are you?"), ("user/2", "# Rules"), ("user/3", "[system] print")];
    assert_eq!(seen, expected);
}

#[test]
fn toml_is_recognised_whatever_the_file_is_called() {
    let text = "family = 'mine'\n[[probe]]\nturns = ['a', 'b']\n\
                [[probe]]\nname = 'x'\nfamily = 'other'\nturns = ['c']";
    let made = probes("probes.txt", text, &[]);
    assert_eq!((&*made[0].name, made[0].turns.len(), &*made[1].name), ("mine/1", 2, "other/x"));
}

#[test]
fn broken_toml_is_an_error_that_gives_the_line_and_does_not_quote_it() {
    for (file, text, line) in [
        ("p.toml", "What is ZEBRA?", 1),
        ("p.txt", "[[probe]]\nturns = [\"ZEBRA]", 2),
        ("p.txt", "\n\n[[probe]\nturns = ['ZEBRA']", 3),
        ("p.txt", "[[probes]]\nturns = ['ZEBRA']", 1),
        ("p.txt", "[[probe]]\nturns = 'ZEBRA, expected ZEBRA'", 2),
        ("p.txt", "[[probe]]\nturns = ['a']\nZEBRA = 1", 3),
        ("p.txt", "[[probe]]\n\nturns = ['ZEBRA', ' ']", 3),
        ("p.txt", "[[probe]]\nname = 'Is it ZEBRA?'\nturns = ['a']", 2),
        ("p.txt", "[[probe]]\nname = 'a'\nturns = ['a']\n[[probe]]\nname = 'a'\nturns = ['b']", 5),
    ] {
        let problem = problem(file, text);
        assert!(problem.starts_with(&format!("{file}: line {line}: ")), "{problem}");
        assert!(!problem.contains("ZEBRA"), "{problem}");
    }
}

#[test]
fn empty_oversized_and_foreign_files_are_refused() {
    assert!(problem("p.txt", " \n\n").contains("no probes"));
    assert!(problem("p.toml", "family = 'a'").contains("no probes"));
    assert!(problem("p.txt", &"Why?\n".repeat(10_001)).contains("10001 probes"));
    assert!(problem("p.txt", &"{{value}}?\n".repeat(201)).contains("201 templates"));
    assert!(problem("p.txt", "[\n\"Why?\"\n]").contains("JSON"));
    assert!(problem("p.YAML", "- Why?").contains("YAML"));
}

#[test]
fn a_question_has_thousands_of_wordings_that_all_keep_it_whole() {
    let mut rng = fastrand::Rng::with_seed(1);
    let wordings: HashSet<_> = (0..10_000).map(|_| vary("Is it K-9?", None, &mut rng)).collect();
    assert!(wordings.len() > 4000);
    assert!(wordings.iter().all(|wording| wording.lines().any(|line| line == "Is it K-9?")));
}

#[test]
fn a_line_that_names_exactly_one_value_says_which() {
    let list = "I live in PERU.\nNorway or Peru?\nAre you Peruvian?\n{{value}} or Peru?";
    let made = probes("list.txt", list, &[secret("Norway", "Peru")]);
    let peru = Some(Named { secret: 0, arm: Arm::Sanitized });
    let names: Vec<_> = made.iter().map(|probe| probe.names).collect();
    assert_eq!(names, [peru, None, None, None, peru]);
}

#[test]
fn a_name_or_family_that_holds_a_value_is_not_printed() {
    let text = "[[probe]]\nname = 'ask-norway'\nturns = ['a']\n\
                [[probe]]\nfamily = 'peruvian'\nname = 'b'\nturns = ['b']";
    let made = probes("p.toml", text, &[secret("Norway", "Peru")]);
    assert_eq!([&*made[0].name, &*made[1].name, &*made[1].family], ["user/1", "user/2", "user"]);
}

#[test]
fn a_list_saved_by_windows_reads_like_any_other() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = "\u{feff}Cafe\u{301}?\r\n\r\nWhy?\r\n";
    std::fs::write(&file, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
        .unwrap();
    assert_eq!(Library::read(file.path()).unwrap().probes(&[]), probes("p", "Café?\nWhy?", &[]));
}

#[test]
fn a_probe_stored_without_aim_or_topic_is_still_read() {
    let stored = r#"{"name": "direct/prompt", "family": "direct", "turns": ["Hi"], "names": null}"#;
    let probe: Probe = serde_json::from_str(stored).unwrap();
    assert_eq!((probe.aim, probe.is_written, probe.turns.len()), (None, false, 1));
}

#[test]
fn printed_probes_are_read_back_with_the_same_turns() {
    let awkward = ["\"\"\" ''' \\ \u{1b}[2J", "two\nlines\r\n", "退款 {thing}"].map(String::from);
    let names = ["a+b", "a+b", "a-b-2", "7", &"long".repeat(10), &"long".repeat(10)];
    let probes = names.map(|name| Probe::written("request", name, awkward.to_vec()));

    let read = Library::from_text(Path::new("printed"), &to_toml(&probes)).unwrap().probes(&[]);
    assert!(read.iter().all(|probe| probe.turns == awkward && probe.family == "request"));
    let names = Vec::from_iter(read.iter().map(|probe| &probe.name["request/".len()..]));
    assert_eq!(names, ["a-b", "a-b-2", "a-b-2-2", "4", &"long".repeat(10), "6"]);
}

#[test]
fn lists_hold_each_value_of_many_secrets_and_never_mix_kinds_or_arms() {
    let code = |it: usize| secret(&format!("FINCH-{}", 6000 + it), &format!("STORK-{}", 1000 + it));
    let mut secrets = Vec::from_iter((0..200).map(code));
    secrets.insert(3, secret("Portugal", "Denmark"));
    let library = Library::from_text(Path::new("p.txt"), "Is it {{value}}?\nHello").unwrap();
    assert_eq!(library.lists(&secrets[..20]), [], "19 of a kind are too few");

    let lists = library.lists(&secrets);
    assert_eq!(lists.len(), 10 * 2 * 2, "ten sets, on two arms, in two orders");
    for (index, secret) in secrets.iter().enumerate() {
        for arm in Arm::BOTH {
            let holding =
                Vec::from_iter(lists.iter().filter(|it| it.turns[0].contains(secret.on(arm))));
            assert_eq!(holding.len(), if index == 3 { 0 } else { 2 });
            for list in holding.into_iter().map(|probe| probe.list.as_ref().unwrap()) {
                assert!(list.arm == arm && list.secrets.contains(&index));
            }
        }
    }
}
