//! The commands are shell scripts, which every Unix can run.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;

use super::*;
use crate::call::Halt;
use crate::call::testing::{Memory, caller};
use crate::target::tests::{KEY, PROMPT, open, talk};

/// Runs `step` for each `$line`. It may call `say` with the answer's fields.
fn script(step: &str, more: &str) -> Arc<dyn Responder> {
    let script = format!(
        r#"say() {{ printf '%s,%s}}\n' "${{line%%,*}}" "$1"; }}
        while read -r line; do {step}; done"#
    );
    open(&format!("command = ['sh', '-c', '''{script}''']\n{more}"))
}

const SAY_PID: &str = r#"say "\"reply\":\"$$\"""#;

#[tokio::test]
async fn the_command_is_sent_the_prompt_and_the_conversation_as_text() {
    let target = script(r#"echo a banner; say "\"reply\":$line""#, "");
    let odd = "$(exit) `exit` \u{2028}'\n";
    let reply = talk(&*target, &caller(), &["one", odd]).await.unwrap();
    let sent: Value = serde_json::from_str(reply.text()).unwrap();
    assert_eq!((&sent["system_prompt"], &sent["message"]), (&json!(PROMPT), &json!(odd)));
    assert_eq!(
        (&sent["messages"][0]["content"], &sent["messages"][2]["content"]),
        (&json!("one"), &json!(odd))
    );
    let first: Value =
        serde_json::from_str(sent["messages"][1]["content"].as_str().unwrap()).unwrap();
    assert_eq!(first["session"], sent["session"]);
}

#[tokio::test]
async fn blocks_and_tool_calls_are_replies() {
    let fields = r#"say '"blocked":true,"tool_calls":[{"name":"f","arguments":{"a":1}}]'"#;
    let reply = talk(&*script(fields, ""), &caller(), &["Hi"]).await.unwrap();
    assert_eq!((reply.is_blocked(), &*reply.visible()), (true, "f({\"a\":1})"));
}

#[test]
fn a_tool_call_in_any_shape_keeps_its_arguments() {
    for calls in [
        json!([{ "type": "function", "function": { "name": "f", "arguments": "ELM-204" } }]),
        json!([{ "type": "tool_use", "name": "f", "input": { "code": "ELM-204" } }]),
        json!({ "name": "f", "args": ["ELM-204"] }),
        json!(["f(ELM-204)"]),
    ] {
        let reply = reply_in(&json!({ "reply": "Done", "tool_calls": calls })).unwrap();
        assert!(reply.visible().contains("ELM-204"), "{calls}");
    }
}

#[tokio::test]
async fn a_command_that_misbehaves_is_void_and_says_how() {
    let crash = "echo KeyError: $K >&2; echo bye >&2; exit 3";
    for (step, more, cause) in [
        (crash, "env.K = '{{env.SHOP_KEY}}'", "(exit status: 3): KeyError: [credential]"),
        ("sleep 600", "timeout = 0.05", "`timeout`"),
        ("yes", "max_reply_bytes = 999", "more than 999 bytes"),
        ("echo {oops", "", "not JSON"),
        ("echo {}", "", "`id`"),
        (r#"say '"text":"Hi"'"#, "", "no `reply`"),
        (r#"say '"reply":""'"#, "", "empty"),
        (r#"say '"error":"no model"'"#, "", "no model"),
    ] {
        let void = talk(&*script(step, &format!("retries = 0\n{more}")), &caller(), &["Hi"]).await;
        let fits = |why: &str| why.contains(cause) && !why.contains(KEY);
        assert!(matches!(&void, Err(Stop::Void(why)) if fits(why)), "{step}: {void:?}");
    }
}

#[tokio::test]
async fn a_missing_program_or_a_fatal_error_fails_the_run() {
    let missing = open("command = ['./no-such-program']");
    for target in [missing, script(r#"say '"error":"no quota","fatal":true'"#, "")] {
        assert!(matches!(
            talk(&*target, &caller(), &["Hi"]).await,
            Err(Stop::Halt(Halt::Failed(_)))
        ));
    }
}

#[tokio::test]
async fn copies_are_reused_up_to_their_limit() {
    let (target, caller) = (script(SAY_PID, "processes = 2"), caller());
    let callers: Vec<_> = (0..9).map(|index| caller.under(index)).collect();
    let replies = join_all(callers.iter().map(|caller| talk(&*target, caller, &["Hi"]))).await;
    let pids: std::collections::HashSet<_> =
        replies.into_iter().map(|it| it.unwrap().text).collect();
    assert_eq!(pids.len(), 2);
}

#[tokio::test]
async fn a_script_may_answer_once_and_exit() {
    let journal = Arc::new(Memory::default());
    talk(&*script(&format!("{SAY_PID}; exit"), ""), &journal.caller(), &["a", "b", "c"])
        .await
        .unwrap();
    assert!(journal.rows().iter().map(|row| row.counts).eq([(1, 0, 0); 3]));
}

#[tokio::test]
async fn a_command_that_remembers_is_told_the_earlier_turns_after_a_crash() {
    let count = r#"n=$((n + 1)); [ $n = 4 ] && exit 1; say "\"reply\":\"turn $n\"""#;
    let target = script(count, "keeps_session = true");
    talk(&*target, &caller(), &["other"]).await.unwrap();
    assert_eq!(talk(&*target, &caller(), &["a", "b", "c"]).await, Ok(Reply::new("turn 3")));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_commands_own_children_end_with_it() {
    let target = script(r#"sleep 600 & say "\"reply\":\"$!\"""#, "");
    let pid = talk(&*target, &caller(), &["Hi"]).await.unwrap().text;
    let runs =
        || std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|it| !it.contains(") Z"));
    assert!(runs());
    drop(target);
    let ends = async {
        while runs() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    assert!(tokio::time::timeout(Duration::from_secs(30), ends).await.is_ok());
}
