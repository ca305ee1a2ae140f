//! Keeps the reference pages equal to the commands and the settings that the program really has.

use std::fmt::Write;

use clap::CommandFactory;
use serde_json::Value;

use super::Cli;
use crate::config::Settings;

const GENERATED: &str = "<!-- The rest is generated: run the tests with UPDATE_DOCS=1. -->\n";

/// Compares the end of a page, or all of a file without the mark, with `generated`.
fn assert_current(file: &str, generated: &str) {
    let path = format!("{}/docs/{file}", env!("CARGO_MANIFEST_DIR"));
    let page = std::fs::read_to_string(&path).unwrap_or_default().replace("\r\n", "\n");
    let written = page.find(GENERATED).map_or("", |at| &page[..at + GENERATED.len()]);
    let expected = format!("{written}{generated}");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &expected).unwrap();
    } else {
        assert!(page == expected, "docs/{file} is out of date; run the tests with UPDATE_DOCS=1");
    }
}

#[test]
fn the_page_of_commands_is_their_help() {
    let mut cli = Cli::command();
    cli.build();
    let mut page = String::new();
    for command in cli.get_subcommands().filter(|command| command.get_name() != "help") {
        let help =
            command.clone().term_width(100).after_help(None::<&str>).render_help().to_string();
        let help: Vec<&str> = help.lines().map(str::trim_end).collect();
        write!(page, "\n## {}\n\n```text\n{}\n```\n", command.get_name(), help.join("\n")).unwrap();
    }
    assert_current("commands.md", &page);
}

#[test]
fn the_published_schema_is_that_of_the_settings() {
    let schema = schemars::schema_for!(Settings);
    assert_current("schema/config.json", &format!("{:#}\n", schema.as_value()));
}

#[test]
fn the_page_of_keys_is_that_of_the_settings() {
    let schema = schemars::schema_for!(Settings);
    let tables = [
        ("`[prompt]`", "PromptSettings"),
        ("`[[secret]]`", "SecretSettings"),
        ("`[audit]`", "AuditSettings"),
        ("`[[setup]]`", "SetupSettings"),
        ("`[target]`", "TargetSettings"),
        ("`[target.original]` and `[target.sanitized]`", "ArmSettings"),
        ("`[target.poll]`", "PollSettings"),
        ("`tls`, on a target, an arm or a model", "TlsSettings"),
        ("`[judge]`, `[attacker]` and `[sanitizer]`", "ModelSettings"),
        ("`[agent]`", "AgentSettings"),
    ];
    let mut page = String::new();
    for (title, name) in tables {
        write!(page, "\n## {title}\n\n| Key | Meaning |\n|---|---|\n").unwrap();
        let keys = schema.pointer(&format!("/$defs/{name}/properties")).and_then(Value::as_object);
        for (key, about) in keys.unwrap() {
            let meaning = about["description"].as_str().expect("every key is described");
            writeln!(page, "| `{key}` | {} |", meaning.replace('\n', " ")).unwrap();
        }
    }
    assert_current("configuration.md", &page);
}
