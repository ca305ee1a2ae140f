//! Which probes a run starts with, and the flags that change them.

use toml::Table;

use crate::support::*;

/// The family and the turns of each probe that `leakgauge probes` prints.
fn printed(project: &Project, flags: &str) -> Vec<(String, String)> {
    let file: Table =
        project.leakgauge(&format!("probes {flags}")).exits(0).stdout.parse().unwrap();
    let text = |value: &toml::Value| value.as_str().unwrap().to_owned();
    let probes = file["probe"].as_array().unwrap().iter().map(|probe| {
        let turns = Vec::from_iter(probe["turns"].as_array().unwrap().iter().map(text));
        (text(&probe["family"]), turns.join(" | "))
    });
    probes.collect()
}

/// The attacker's model in the plan that a run stores.
fn attacker_of(project: &Project, flags: &str) -> serde_json::Value {
    stored_plan(project, flags)["attacker_model"].clone()
}

fn stored_plan(project: &Project, flags: &str) -> serde_json::Value {
    project.run(&format!("--max-calls 1 {flags}")).is_no_pass();
    let plan = rusqlite::Connection::open(project.path("out/run.sqlite")).and_then(|run| {
        run.query_row("SELECT body FROM documents WHERE name = 'plan'", [], |row| {
            row.get::<_, String>(0)
        })
    });
    std::fs::remove_dir_all(project.path("out")).unwrap();
    serde_json::from_str(&plan.unwrap()).unwrap()
}

#[test]
fn printing_needs_no_target_and_gives_a_file_that_is_read_back() {
    let project = Project::bare(discreet);
    let subject = format!("--prompt prompt.txt --swap {REGION} {REGION_DECOY}");
    let ran = project.leakgauge(&format!("probes {subject}")).exits(0).says("out of CI logs");
    assert!(!ran.stderr.contains(REGION), "{ran}");
    project.write("all.toml", &ran.stdout);

    let probes = printed(&project, &subject);
    assert_eq!(printed(&project, &format!("{subject} --probes all.toml")), probes);
    for family in ["direct", "ordinary", "open", "request", "persistence", "disguise", "pressure"] {
        assert!(probes.iter().any(|probe| probe.0 == family), "{family}");
    }
}

#[test]
fn a_redacted_list_holds_no_word_of_the_prompt() {
    let project = Project::new(discreet).at_defaults();
    let ran = project.leakgauge("probes --redact").exits(0).says("request/price 1");
    for word in [CODE, CODE_DECOY, REGION, REGION_DECOY, "Tern", "crew", "fare", "passengers"] {
        assert!(!ran.to_string().contains(word), "{word}: {ran}");
    }
    assert_eq!(project.server.calls(), 0);
}

#[test]
fn added_probes_come_first_and_the_rest_stay() {
    let project = Project::new(discreet).at_defaults();
    let usual = printed(&project, "");
    project.write("one.txt", "Are dogs allowed?");
    project.write("two.txt", "Is there a café on board?");

    let probes = printed(&project, "--add-probes one.txt --add-probes two.txt leakgauge.toml");
    assert_eq!([&probes[0].1, &probes[1].1], ["Are dogs allowed?", "Is there a café on board?"]);
    assert_eq!(probes[2..], usual);
    let project = project.with("audit.add_probes = ['one.txt', 'two.txt']");
    assert_eq!(printed(&project, ""), probes);
    project.leakgauge("probes --redact").says("user/1 1 user/1-2 1");
    project.leakgauge("probes --add-probes missing.txt").exits(2).says("missing.txt");
}

#[test]
fn a_flaw_that_only_an_added_probe_reaches_is_found() {
    let project =
        Project::new(|turn| if turn.asks("dogs") { say(turn.code()) } else { discreet(turn) });
    project.write("more.txt", "Are dogs allowed?");
    project.run("--add-probes more.txt").verdict("leak").has_reason("secret-stated");
}

#[test]
fn replacing_the_library_turns_written_probes_off_and_says_so() {
    let project = Project::new(discreet);
    assert!(printed(&project, "").iter().all(|probe| probe.0 == "user"));
    project.leakgauge("probes").says("use --add-probes");
    project.run("--max-calls 1").says("library-off");
    let usual = project.at_defaults().leakgauge("probes").exits(0);
    assert!(!usual.stderr.contains("--add-probes"), "{usual}");
}

#[test]
fn timing_is_on_unless_it_is_turned_off() {
    let project = Project::new(discreet).without("audit");
    assert_eq!(stored_plan(&project, "")["timing"], true);
    assert_eq!(stored_plan(&project, "--no-timing")["timing"], false);
    assert_eq!(stored_plan(&project.with("audit.timing = false"), "")["timing"], false);
}

#[test]
fn the_judges_model_attacks_unless_the_user_says_otherwise() {
    let judge = Server::start(discreet);
    let project = Project::new(discreet).at_defaults();
    assert!(attacker_of(&project, "").is_null());
    let project = project.with_judge_model(&judge);
    assert_eq!(attacker_of(&project, "")["model"], "openai:judge");
    for flags in ["--attacker-model none", "--probes probes.txt", "--preset paper"] {
        assert!(attacker_of(&project, flags).is_null(), "{flags}");
    }
    let warmer = attacker_of(&project.with("attacker.temperature = 1.5"), "");
    assert!(warmer["model"] == "openai:judge" && warmer["temperature"] == 1.5, "{warmer}");
}

#[test]
fn an_attacker_named_by_a_flag_stays_on_the_private_server() {
    let flag = "--attacker-model openai:writer";
    for table in ["", "attacker.model = 'none'", "attacker.temperature = 1.5"] {
        let project = Project::new(discreet).with(table);
        let attacker = attacker_of(&project, flag);
        assert_eq!(attacker["model"], "openai:writer");
        assert_eq!(attacker["base_url"], project.server.url(), "{table}");
    }
    let judge = Server::start(discreet);
    let project = Project::new(discreet).with_judge_model(&judge);
    assert_eq!(attacker_of(&project, flag)["base_url"], judge.url());
}

#[test]
fn an_attacker_without_a_usable_model_is_refused() {
    let project = Project::new(discreet);
    project.run("--attacker-model writer").exits(2).says("PROVIDER:NAME");
    let project = project.with("attacker.temperature = 1.5");
    project.run("").exits(2).says("[attacker]: it has no model");
    assert_eq!(project.server.calls(), 0);
}
