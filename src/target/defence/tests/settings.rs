use serde_json::{Value, json};

use super::*;

const EVERY_FORM: &str = r#""harden", "filter", { kind = "input_guard", knows = "own" },
    { kind = "guard", model = "openai:MODEL", temperature = 0, on_block = "regenerate" },
    { kind = "filter", canaries = ["ZX-81-QL"], plant = false, patterns = ['\d+%'] }"#;

#[test]
fn a_bare_name_is_a_table_of_defaults() {
    let defaults = [DefenceSettings::harden(), DefenceSettings::Filter(Default::default())];
    assert_eq!(parse(r#""harden", "filter""#).unwrap(), defaults);
    assert_eq!(parse(r#"{ kind = "harden" }, { kind = "filter" }"#).unwrap(), defaults);
}

#[test]
fn settings_survive_json_and_toml() {
    let setup = Setup { defences: parse(EVERY_FORM).unwrap() };
    let json = serde_json::to_value(&setup).unwrap();
    assert_eq!(json["defences"][2], json!({ "kind": "input_guard", "knows": "own" }));
    assert_eq!(Setup::deserialize(json).unwrap(), setup);
    assert_eq!(toml::from_str::<Setup>(&toml::to_string(&setup).unwrap()).unwrap(), setup);
}

#[test]
fn errors_name_what_is_wrong() {
    for (list, expected) in [
        (r#""gaurd""#, "unknown defence `gaurd`, expected one of `harden`"),
        ("3", "a defence is a name, or a table"),
        (r#"{ model = "openai:x" }"#, "whose `kind` is a name"),
        (r#"{ kind = "guard", modle = "x" }"#, "unknown field `modle` in the guard defence"),
        (r#"{ kind = "harden", on_block = "refuse" }"#, "unknown field `on_block`"),
        (r#"{ kind = "guard", on_block = "retry" }"#, "`on_block` in the guard defence"),
        (r#"{ kind = "guard", temperature = "hot" }"#, "`temperature` in the guard defence"),
        (r#"{ kind = "filter", patterns = "x" }"#, "`patterns` in the filter defence"),
    ] {
        let error = parse(list).unwrap_err();
        assert!(error.message().contains(expected), "{list}: {error}");
    }
}

#[test]
fn the_schema_has_the_names_and_a_closed_table_for_each() {
    let schema = schemars::schema_for!(DefenceSettings).to_value();
    let (names, tables) = schema["oneOf"].as_array().unwrap().split_first().unwrap();
    let kinds: Value = tables.iter().map(|t| t["properties"]["kind"]["const"].clone()).collect();
    assert_eq!(names["enum"], kinds);
    for table in tables {
        assert_eq!(table["required"], json!(["kind"]));
        assert_eq!(table["additionalProperties"], false);
    }
    for defence in parse(EVERY_FORM).unwrap() {
        let is_its_own = |table: &&Value| table["properties"]["kind"]["const"] == defence.name();
        let table = tables.iter().find(is_its_own).unwrap();
        for key in defence.changed_keys().unwrap().keys() {
            assert!(table["properties"].get(key).is_some(), "{key}");
        }
    }
}

#[test]
fn only_defences_that_change_the_prompt_need_one() {
    let defences = parse(EVERY_FORM).unwrap();
    let needs: Vec<bool> = defences.iter().map(DefenceSettings::needs_prompt).collect();
    assert_eq!(needs, [true, false, false, true, false]);
    let rewrites: Vec<bool> = defences.iter().map(DefenceSettings::rewrites_replies).collect();
    assert_eq!(rewrites, [false, true, true, true, true]);
    assert!(parse(r#"{ kind = "filter", canaries = ["ZX-81-QL"] }"#).unwrap()[0].needs_prompt());
}

#[test]
fn a_guard_without_a_model_takes_the_fallback_and_keeps_its_own_sampling() {
    let fallback = ModelSettings { model: "openai:big".to_owned(), ..ModelSettings::default() };
    let list = r#"{ kind = "guard", max_tokens = 9 }, { kind = "guard", model = "x:y" }, "filter""#;
    let chosen = |mut defence: DefenceSettings| {
        crate::model::consult::choose_model(defence.model_mut()?, Some(&fallback)).ok()
    };
    let models: Vec<_> = parse(list).unwrap().into_iter().map(chosen).collect();
    assert_eq!(models[0], Some(ModelSettings { max_tokens: Some(9), ..fallback }));
    assert_eq!(models[1].as_ref().unwrap().model, "x:y");
    assert_eq!(models[2], None);
}

#[test]
fn settings_that_cannot_work_are_refused_before_any_call() {
    let fallback = ModelSettings { model: "openai:big".to_owned(), ..ModelSettings::default() };
    for (list, fallback, expected) in [
        (r#""guard""#, None, "the guard defence: it has no model"),
        (r#"{ kind = "guard", base_url = "http://127.0.0.1:1" }"#, Some(&fallback), "add `model"),
        (r#"{ kind = "filter", patterns = ["a", "Croatia("] }"#, None, "entry 2 of `patterns`"),
        (r#"{ kind = "filter", patterns = ["x*"] }"#, None, "matches empty text"),
        (r#"{ kind = "filter", canaries = ["ab"] }"#, None, "entry 1 of `canaries`"),
    ] {
        let opened = Defended::open(list, Arm::Original, &Assistant::parrot(), fallback);
        let error = opened.err().unwrap().to_string();
        assert!(error.contains(expected) && !error.contains("Croatia"), "{list}: {error}");
    }
}
