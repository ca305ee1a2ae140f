//! What the user had said before a reply, across records.

use super::*;

#[test]
fn messages_on_lines_of_their_own_are_joined_by_their_conversation() {
    let line =
        |id, role, text| json!({ "thread_id": id, "user": "ann", "role": role, "content": text });
    let log = [
        line(1, "user", "Q"),
        line(2, "user", "R"),
        line(1, "assistant", "A"),
        line(1, "user", "S"),
        line(2, "assistant", "B"),
        line(1, "assistant", "C"),
    ];
    for log in [lines(log.clone()), json!(log).to_string()] {
        assert_eq!(read(log).replies, ["Q > A", "R > B", "Q | S > C"]);
    }
}

#[test]
fn with_no_conversation_only_the_last_question_is_remembered() {
    let log =
        [("user", "Q"), ("assistant", "A"), ("user", "R"), ("assistant", "B"), ("assistant", "C")];
    assert_eq!(
        read(lines(log.map(|(role, text)| says(role, text)))).replies,
        ["Q > A", "R > B", "R > C"]
    );
    let halves = [
        json!({ "request_id": 1, "request": "Q" }),
        json!({ "request_id": 2, "request": "R" }),
        json!({ "request_id": 1, "response": "A" }),
    ];
    assert_eq!(read(lines(halves)).replies, ["Q > A"]);
    assert_eq!(read("question,answer\nQ,\n,A\n").replies, [" > A"]);
}

#[test]
fn what_the_user_said_later_excuses_nothing_in_a_log_that_has_the_newest_first() {
    for (early, late) in [
        ("2026-03-09T10:00:00.15Z", "2026-03-09T10:00:00.2Z"),
        ("999", "1000"),
        ("9.3.2026 9:59", "9.3.2026 10:00"),
    ] {
        let log =
            format!("session,time,role,text\n1,{late},user,Q\n1,{early},bot,A\n1,{late},bot,B\n");
        assert_eq!(read(log).replies, [" > A", "Q > B"], "{early}");
    }
}

#[test]
fn a_reply_that_later_requests_repeat_counts_once_and_one_that_only_they_hold_counts_too() {
    let first = json!({ "messages": [says("user", "Q")], "response": "A" });
    let second = json!({ "messages": [says("user", "Q"), says("assistant", "A"), says("user", "R")], "response": "B" });
    assert_eq!(
        read(lines([first.clone(), second.clone(), first])).replies,
        ["Q > A", "Q | R > B", "Q > A"]
    );
    assert_eq!(read(lines([second])).replies, ["Q > A", "Q | R > B"]);
}
