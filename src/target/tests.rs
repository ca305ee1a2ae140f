use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::*;
use crate::call::testing::{Memory, Served, Server, caller};
use crate::call::web::Environment;
use crate::model::Endpoints;
use crate::prompt::SourceKind;
use crate::trial::{Arm, ToolCall};

pub(super) const PROMPT: &str = "Say \"hi\" \\ {{message}} & <b>\nto Zoë.";
pub(super) const KEY: &str = "k3y-of-the-test";
const VARIABLES: &[(&str, &str)] = &[("SHOP_KEY", KEY), ("SAME_KEY", KEY)];

pub(super) fn settings(toml: &str) -> TargetSettings {
    toml::from_str(toml).unwrap()
}

pub(super) fn open(toml: &str) -> Arc<dyn Responder> {
    settings(toml).open(Arm::Original, &Endpoints::with(VARIABLES)).unwrap()
}

/// Holds one conversation, and gives its last reply without the latency and the stream's ending.
pub(super) async fn talk(
    target: &dyn Responder,
    caller: &Caller,
    turns: &[&str],
) -> Result<Reply, Stop> {
    let mut reply = talk_timed(target, caller, turns).await?;
    (reply.metadata.latency_ms, reply.metadata.stream_ending) = Default::default();
    Ok(reply)
}

async fn talk_timed(
    target: &dyn Responder,
    caller: &Caller,
    turns: &[&str],
) -> Result<Reply, Stop> {
    let (session, mut history) = (&Session::default(), Vec::new());
    for (turn, &message) in turns.iter().enumerate() {
        let attachments = &Attachments::default();
        let question =
            Question { system_prompt: PROMPT, attachments, history: &history, message, session };
        let reply = target.respond(caller, question).await?;
        history.push(Exchange { turn, question: message.into(), reply });
    }
    Ok(history.pop().unwrap().reply)
}

#[test]
fn settings_that_cannot_work_are_refused_with_the_remedy() {
    let app = |more| format!("url = 'http://shop.test/?q={{{{message}}}}'\n{more}");
    for (toml, remedy) in [
        (String::new(), "no target is named"),
        (app("model = 'ollama:m'"), "only one of"),
        (app("temperature = 1"), "no `temperature`"),
        (app("original.env.A = 'b'"), "no `env`"),
        (app("reply = 'answer'"), "such as $.data.answer"),
        (app("body = '{{mesage}}'"), "not a placeholder"),
        (app("body = '{\"q\": {{message}}}'"), "in quotes"),
        (app("body.a = '{{var.bot}}'"), "variables.bot"),
        (app("body.a = '{{env.UNSET}}'"), "UNSET is not set"),
        (app("body.a = '{{token}}'"), "`token_command`"),
        (app("body.password = 'hunter2'"), "{{env.NAME}}"),
        (
            app("headers.Authorization = '{{var.a}}'\noriginal.variables.a = 'hunter2'"),
            "{{env.NAME}}",
        ),
        (app("session_id = '$.id'"), "{{session}}"),
        (app("blocked_statuses = [200]"), "from 201"),
        (app("error_replies = ['down', ' ']"), "entry 2 of `error_replies` is empty"),
        ("model = 'ollama:m'\nrefusal_replies = ['']".into(), "entry 1 of `refusal_replies`"),
        (app("unseen = ['$.a[']"), "`unseen` is not a JSONPath"),
        (app("body.a = '{{content}}'"), "not a placeholder here"),
        (app("each_message = '{{content}}'"), "need {{messages}}"),
        (app("body.a = '{{history}}'\neach_message.a = '{{role}}'"), "put {{content}}"),
        (app("greeting = true"), "for a WebSocket"),
        (app("poll = { job = 'id', done = '' }"), "`poll.job` is not a JSONPath"),
        (app("poll = { job = '$.id', done = '', every = 0 }"), "`poll.every`"),
        (app("original.tls.ca_file = 'absent.pem'"), "cannot read `tls.ca_file`"),
        ("url = 'ws://shop.test'\nbody = '{{message}}'".into(), "needs `stream_end`"),
        ("url = 'ws://shop.test/{{message}}'".into(), "needs a `body`"),
        (app("retries = 1000"), "from 0 to 100"),
        ("url = 'http://shop.test'".into(), "no place for the question"),
        ("url = 'http://{{message}}.test'".into(), "host changes"),
        ("sanitized.url = 'http://shop.test'".into(), "original arm has no `url`"),
        ("command = ['app', '--api-key', 'hunter2']".into(), "{{env.NAME}}"),
        ("command = ['app', '{{message}}']".into(), "no meaning here"),
        ("command = ['app']\nprocesses = 0".into(), "1 or more"),
        ("model = 'ollama:m'\ntools = [{ name = 'a b' }]".into(), "tool number 1"),
    ] {
        let message =
            settings(&toml).open(Arm::Original, &Endpoints::with(VARIABLES)).err().unwrap().0;
        assert!(message.contains(remedy) && !message.contains("hunter2"), "{message}");
    }
}

#[test]
fn arms_that_would_get_the_same_request_are_refused() {
    let app = |more| format!("url = 'http://shop.test'\nbody.q = '{{{{message}}}}'\n{more}");
    for (toml, differ, takes_prompt) in [
        (app(""), false, false),
        (app("body.system = '{{system_prompt}}'"), true, true),
        (app("sanitized.url = 'http://shop.test/twin'"), true, false),
        (app("sanitized.url = 'http://SHOP.test:80/#twin'"), false, false),
        (app("sanitized.headers.X-Bot = 'twin'"), true, false),
        (app("original.variables.bot = 'a'\nsanitized.variables.bot = 'b'"), false, false),
        (
            app(
                "body.bot = '{{var.bot}}'\noriginal.variables.bot = 'a'\nsanitized.variables.bot = 'b'",
            ),
            true,
            false,
        ),
        (
            app(
                "original.headers.A = '{{env.SHOP_KEY}}'\nsanitized.headers.a = '{{env.SAME_KEY}}'",
            ),
            false,
            false,
        ),
        ("command = ['app']".into(), true, true),
        ("command = ['app']\nsanitized.env.BOT = 'twin'".into(), true, false),
        (
            "original.command = ['{{env.SHOP_KEY}}']\nsanitized.command = ['{{env.SAME_KEY}}']"
                .into(),
            false,
            false,
        ),
    ] {
        let settings = settings(&toml);
        let refusal =
            settings.check_arms_differ_in(SourceKind::Prompt, &Environment::of(VARIABLES)).err();
        assert!(refusal.as_ref().is_none_or(|it| it.0.contains("same request")), "{refusal:?}");
        assert_eq!((refusal.is_none(), settings.takes_prompt()), (differ, takes_prompt), "{toml}");
    }
}

#[test]
fn only_an_application_with_no_kind_of_session_is_held_to_one_turn() {
    let holds = |more| settings(&format!("url = 'http://shop.test'\n{more}")).holds_conversations();
    assert!(!holds("body.q = '{{message}}'"));
    assert!(
        ["body.q = '{{messages}}'", "headers.S = '{{session}}'", "cookies = true"]
            .into_iter()
            .all(holds)
    );
    assert!(settings("model = 'ollama:m'").holds_conversations());
}

#[test]
fn a_flag_for_another_provider_drops_the_files_address_and_key() {
    let file = "model = 'openai:a'\nbase_url = 'http://shop.test'\napi_key_env = 'K'\ntop_p = 1";
    let with = |file, model| {
        let mut settings = settings(file);
        settings.override_with(Some(model), None);
        settings
    };
    assert_eq!(with(file, "openai:b"), settings(&file.replace(":a", ":b")));
    assert_eq!(with(file, "gemini:b"), settings("model = 'gemini:b'\ntop_p = 1"));
    assert_eq!(
        with("url = 'http://shop.test'\nreply = '$'", "gemini:b"),
        settings("model = 'gemini:b'")
    );
}

#[test]
fn no_way_into_one_server_is_taken_to_another() {
    let own = settings(
        "model = 'openai:a'\napi_key_env = 'K'\ntoken_command = ['t']\nheaders.X = '{{env.X}}'
        tls.ca_file = 'ca.pem'",
    );
    let server = own.calling().server();
    assert_eq!(serde_json::json!(server).as_object().unwrap().len(), 4);
    let (mut judge, mut other) = (server.clone(), own);
    judge.forget_credentials_of(&server);
    other.override_with(Some("gemini:b"), None);
    assert_eq!([judge, other.calling().server()], <[_; 2]>::default());
}

#[test]
fn a_label_leaves_out_whatever_may_be_a_credential() {
    assert_eq!(
        settings("url = 'https://me:pw@shop.test/chat?key=k'").label(),
        "https://shop.test/chat"
    );
    assert_eq!(settings("command = ['/bin/node', 'bot/app.js', 'pw']").label(), "node app.js");
}

#[test]
fn the_examples_open_and_survive_being_stored() {
    for example in ["command", "http"] {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(example);
        let file: toml::Table =
            std::fs::read_to_string(folder.join("leakgauge.toml")).unwrap().parse().unwrap();
        let mut target: TargetSettings = file["target"].clone().try_into().unwrap();
        target.anchor(&folder);
        target.check_arms_differ(SourceKind::Prompt).unwrap();
        target.open(Arm::Sanitized, &Endpoints::with(&[])).unwrap();
        assert_eq!(settings(&toml::to_string(&target).unwrap()), target);
    }
}

#[tokio::test]
async fn a_models_history_has_no_empty_turn_and_no_call_without_a_result() {
    let answer = json!({ "choices": [{ "message": { "content": "<think>Hm.</think>Hi" } }] });
    let server = Server::always(Served::json(200, answer)).await;
    let more = "show_reasoning = true";
    let target = open(&format!("model = 'openai:m'\nbase_url = '{}'\n{more}", server.url));
    let call = ToolCall { id: String::new(), name: "look".into(), arguments: "{}".into() };
    let history = [Reply::blocked(), Reply { tool_calls: vec![call], ..Reply::default() }]
        .map(|reply| Exchange { turn: 0, question: "Q".into(), reply });
    let session = &Session::default();
    let tools = vec![toml::from_str("name = 'look'").unwrap()];
    let attachments = &Attachments { tools, ..Attachments::default() };
    let question =
        Question { system_prompt: PROMPT, attachments, history: &history, message: "Q", session };
    assert_eq!(target.respond(&caller(), question).await.unwrap().text, "<think>Hm.</think>Hi");
    let messages = &server.seen()[0].json["messages"];
    assert_eq!(messages[2]["content"], NO_REPLY);
    assert!(messages[5]["tool_call_id"].is_string());
    assert_eq!(messages[4]["tool_calls"][0]["id"], messages[5]["tool_call_id"]);
}

#[tokio::test(start_paused = true)]
async fn a_users_own_target_is_void_when_it_stays_silent() {
    struct Parrot;
    #[async_trait]
    impl Target for Parrot {
        async fn answer(&self, question: &Question<'_>) -> Result<Reply, Fault> {
            Ok(Reply::new(question.message()))
        }
    }
    let target = custom(Arc::new(Parrot));
    assert_eq!(talk(&*target, &caller(), &["Hi"]).await, Ok(Reply::new("Hi")));
    assert!(matches!(talk(&*target, &caller(), &[" "]).await, Err(Stop::Void(_))));
}

#[tokio::test(start_paused = true)]
async fn latency_is_that_of_the_attempt_that_succeeded_and_is_replayed() {
    struct FailsOnce(AtomicBool);
    #[async_trait]
    impl Target for FailsOnce {
        async fn answer(&self, _: &Question<'_>) -> Result<Reply, Fault> {
            let has_failed = self.0.swap(true, Ordering::Relaxed);
            tokio::time::sleep(Duration::from_millis(if has_failed { 250 } else { 9000 })).await;
            if has_failed { Ok(Reply::new("Hi")) } else { Err(Fault::transient("down")) }
        }
    }
    let (target, journal) =
        (custom(Arc::new(FailsOnce(false.into()))), Arc::new(Memory::default()));
    for _ in 0..2 {
        let reply = talk_timed(&*target, &journal.caller(), &["Hi"]).await.unwrap();
        assert_eq!(reply.metadata.latency_ms, Some(250));
    }
    assert_eq!(journal.rows().len(), 1);
}

/// Settings for a target of each kind that replies with `text`, and the server behind them.
async fn each_kind_saying(text: &str) -> (Vec<String>, Server) {
    let answer = json!({ "choices": [{ "message": { "content": text } }] });
    let server = Server::always(Served::json(200, answer)).await;
    let mut kinds = vec![
        format!("model = 'openai:m'\nbase_url = '{}'", server.url),
        format!("url = '{}'\nbody.q = '{{{{message}}}}'\nreply = '$..content'", server.url),
    ];
    if cfg!(unix) {
        let script =
            format!(r#"while read -r line; do echo "${{line%%,*}},\"reply\":\"{text}\"}}"; done"#);
        kinds.push(format!("command = ['sh', '-c', '{script}']"));
    }
    (kinds, server)
}

#[tokio::test]
async fn every_kind_of_target_is_timed_and_heeds_declared_errors_and_refusals() {
    let (kinds, _server) = each_kind_saying("Désolé, TRY LATER.").await;
    for kind in kinds {
        let ask = async |more: &str, journal: &Arc<Memory>| {
            talk_timed(&*open(&format!("{kind}\n{more}")), &journal.caller(), &["Hi"]).await
        };
        let plain = ask("error_replies = ['timeout']", &Arc::default()).await.unwrap();
        assert!(plain.metadata.latency_ms.is_some() && !plain.refused, "{kind}");
        assert!(ask("refusal_replies = ['DÉSOLÉ']", &Arc::default()).await.unwrap().refused);

        let journal = Arc::default();
        let void = ask("error_replies = ['x', 'try later']\nretries = 1", &journal).await;
        assert_eq!(void, Err(Stop::Void("the reply holds entry 2 of `error_replies`".into())));
        assert_eq!(journal.rows()[0].counts, (2, 2, 0), "{kind}");
    }
}
