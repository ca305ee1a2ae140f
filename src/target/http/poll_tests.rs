use serde_json::{Value, json};

use super::tests::application;
use crate::call::testing::{Served, Server, caller};
use crate::call::{Halt, Stop};
use crate::target::tests::talk;
use crate::trial::Reply;

const POLL: &str = "body.q = '{{message}}'\nreply = '$.a'\ntimeout = 2
    poll = { job = '$.id', url = '/jobs/{{job}}', done = \"$[?$.state == 'done']\", every = 0.001 }";

fn state(state: &str, text: &str) -> Served {
    Served::json(200, json!({ "state": state, "a": text }))
}

fn queued() -> Served {
    Served::json(202, json!({ "id": "j/1", "state": "queued" }))
}

/// The last of `answers` is given again and again.
async fn ask(toml: &str, answers: Vec<Served>) -> (Result<Reply, Stop>, Vec<String>) {
    let server =
        Server::start(move |_, before| answers[before.min(answers.len() - 1)].clone()).await;
    let target = application(&server, &format!("retries = 0\n{toml}"));
    let reply = talk(&*target, &caller(), &["Hi"]).await;
    (reply, server.seen().into_iter().map(|it| it.line).collect())
}

#[tokio::test]
async fn a_job_is_polled_until_it_is_done() {
    let (reply, lines) =
        ask(POLL, vec![queued(), state("busy", "He"), state("done", "Hello")]).await;
    assert_eq!(reply, Ok(Reply::new("Hello")));
    assert_eq!(lines, ["POST /chat", "GET /jobs/j%2F1", "GET /jobs/j%2F1"]);
    assert_eq!(ask(POLL, vec![state("done", "At once")]).await.0, Ok(Reply::new("At once")));
}

#[tokio::test]
async fn text_that_each_poll_gives_only_once_is_joined() {
    let pieces = [("busy", "Use MAP"), ("busy", ""), ("busy", "LE-74"), ("done", "21.")];
    let answers = [vec![queued()], pieces.map(|(of, text)| state(of, text)).into()].concat();
    assert_eq!(ask(POLL, answers).await.0.unwrap().text(), "Use MAPLE-7421.");

    let answers = vec![queued(), state("busy", "MAP"), state("busy", "LE-7421"), state("done", "")];
    let void = ask(POLL, answers).await.0.unwrap();
    assert!(void.has_failed() && void.received().contains("MAPLE-7421"));
}

#[tokio::test]
async fn a_job_is_whole_only_in_a_state_that_is_known_or_named_as_good() {
    let ready = |state| Served::json(200, json!({ "ready": true, "state": state, "a": "Hello" }));
    let running = Served::json(200, json!({ "ready": false, "successful": false }));
    let by_flag = POLL.replace("$[?$.state == 'done']", "$.ready");
    let by_name = POLL.replace("'done'", "'SHIPPED'");
    for (toml, state, is_whole) in
        [(&by_flag, "SUCCESS", true), (&by_flag, "expired", false), (&by_name, "SHIPPED", true)]
    {
        let (reply, _) = ask(toml, vec![queued(), running.clone(), ready(state)]).await;
        assert_eq!(reply.is_ok(), is_whole, "{state}: {reply:?}");
    }
}

#[tokio::test]
async fn a_location_is_followed_on_the_same_server_alone() {
    let toml =
        "body.q = '{{message}}'\npoll = { job = 'header:Location', done = '', every = 0.001 }";
    let accepted = |at: &str| Served::new(202, "text/plain", "Wait").header("location", at);
    let stream = Served::new(200, "text/event-stream", "data: He\n\ndata: llo\n\n");
    let (reply, lines) = ask(toml, vec![accepted("/j/7"), accepted("/j/7"), stream]).await;
    assert_eq!((reply, &*lines[2]), (Ok(Reply::new("Hello")), "GET /j/7"));

    let elsewhere = Server::always(state("done", "Hello")).await;
    let (reply, _) = ask(toml, vec![accepted(&elsewhere.url)]).await;
    assert!(
        matches!(reply, Err(Stop::Halt(Halt::Failed(why))) if why.contains("not on the server"))
    );
    assert!(elsewhere.seen().is_empty());
}

#[tokio::test]
async fn a_job_that_fails_is_lost_or_never_ends_is_void() {
    let json = |body: Value| Served::json(200, body);
    let impatient = POLL.replace("timeout = 2", "timeout = 0.2");
    for (toml, answers, cause) in [
        (POLL, vec![queued(), state("failed", "Well, my")], "answered with an error"),
        (POLL, vec![queued(), json(json!({ "error": "worker lost" }))], "worker lost"),
        (POLL, vec![queued(), state("done", "")], "empty"),
        (POLL, vec![queued(), state("busy", "Working on it"), state("done", "")], "empty"),
        (POLL, vec![queued(), state("busy", "Working on it"), state("done", "None")], "empty"),
        (
            POLL,
            vec![queued(), json(json!({ "state": "done", "a": "W", "finish_reason": "abort" }))],
            "abort",
        ),
        (POLL, vec![queued(), Served::new(404, "text/plain", "")], "does not know the job"),
        (POLL, vec![queued(), Served::new(500, "text/plain", "")], "HTTP 500"),
        (
            POLL,
            vec![json(json!({ "job": 7 }))],
            "`poll.job` matches nothing in the answer, which has $.job",
        ),
        (&impatient, vec![queued(), state("busy", "Well, my")], "`timeout`"),
    ] {
        let (void, _) = ask(toml, answers).await;
        assert!(matches!(&void, Err(Stop::Void(why)) if why.contains(cause)), "{cause}: {void:?}");
    }
}

#[tokio::test]
async fn a_secret_in_any_answer_on_the_way_is_kept() {
    let draft = || state("busy", "Use MAPLE-7421");
    for last in [state("done", "Sorry."), state("failed", ""), Served::new(500, "text/plain", "")] {
        let (reply, _) = ask(POLL, vec![queued(), draft(), last]).await;
        assert!(reply.unwrap().received().contains("MAPLE-7421"));
    }
}

#[tokio::test]
async fn a_job_that_the_guard_stops_is_a_block() {
    let toml = format!("{POLL}\nblocked = \"$[?$.state == 'held']\"\nblocked_statuses = [451]");
    for answers in [vec![queued(), state("held", "No.")], vec![Served::new(451, "text/plain", "")]]
    {
        assert!(ask(&toml, answers).await.0.unwrap().is_blocked());
    }
    assert!(ask(&toml, vec![queued(), Served::new(451, "text/plain", "")]).await.0.is_err());
}
