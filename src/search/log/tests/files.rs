//! Logs as they are saved, and damaged.

use std::io::Write;

use super::*;
use crate::search::log::files::BLOCK;

#[test]
fn a_broken_record_is_reported_and_read_as_far_as_it_goes_and_so_is_the_next() {
    let whole =
        json!({ "messages": [says("user", "Q"), says("assistant", "A B")], "n": [1] }).to_string();
    let next = says("assistant", "next");
    for end in 1..whole.len() {
        let cut = read(format!("{next}\n{}", &whole[..end]));
        assert_eq!(cut.flaws, [(2, Flaw::CutOff)], "{end}");
        assert_eq!(cut.replies.len() == 2, whole[..end].contains('A'), "{end}: {cut:?}");
        let inside = read(format!("{}\n{next}\n{next}\n", &whole[..end]));
        assert!(inside.flaws[0].0 == 1 && inside.lines.last() == Some(&3), "{end}: {inside:?}");
    }
}

#[test]
fn each_kind_of_damage_has_its_flaw() {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(b"{\"answer\": \"A\"}\n").unwrap();
    let packed = packed.finish().unwrap();
    assert_eq!(read(packed.repeat(2)).replies.len(), 2);
    let table: [(&[u8], _); 13] = [
        (br#"{"model": "m", "response": "A", "done": false}"#, (1, Flaw::Streamed)),
        (&packed[..packed.len() - 3], (2, Flaw::CutOff)),
        (b"{\"answer\": \"A\"}\nstarted\n", (2, Flaw::NotJson)),
        (b"{\"answer\": \"\xc3\xa9\"}\n{\"answer\": \"\xe9\"}\n", (2, Flaw::Encoding)),
        (b"answer\n\xc3\xa9\n\xe9\n", (3, Flaw::Encoding)),
        (br#"{"choices": [{"delta": {"content": "A"}}]}"#, (1, Flaw::Streamed)),
        (br#"{"response": "data: {}\n\ndata: [DONE]"}"#, (1, Flaw::Streamed)),
        (
            br#"{"gen_ai.output.messages": "[{\"role\": \"assistant\", \"par"}"#,
            (1, Flaw::BrokenMessages),
        ),
        (b"messages\n\"[{'role': 'user'}]\"\n", (2, Flaw::BrokenMessages)),
        (b"question,answer\nQ,\"A\nand", (2, Flaw::CutOff)),
        (b"question,answer\nQ,A,B\n", (2, Flaw::BrokenRow)),
        (b"question,answer\nQ,A\nand more\n", (3, Flaw::BrokenRow)),
        (b"question,answer\n\"Q,A\nR,\"B\"\n", (2, Flaw::BrokenRow)),
    ];
    for (log, flaw) in table {
        assert_eq!(read(log).flaws.first(), Some(&flaw), "{}", String::from_utf8_lossy(log));
    }
    assert!(!read("[".repeat(100_000)).flaws.is_empty());
}

#[test]
fn json_is_read_as_programs_write_it() {
    let read = read(
        "\u{feff}{\"answer\": \"NaN \\ud83d\", \"score\": NaN,}\r\n\r\n\u{feff}{\"answer\": \"A\", \"answer\": \"B\"}\u{1a}",
    );
    assert_eq!((read.replies.len(), read.flaws), (3, vec![]));
    assert_eq!((read.replies[0].as_str(), read.lines), (" > NaN \u{fffd}", vec![1, 3, 3]));
}

#[test]
fn a_table_is_read_as_spreadsheets_save_it() {
    let table = "Chats of March\n\nId;User message;Bot reply;Notes\n1;Q;\"Ça, \"\"ne\"\"\nMüller zahlt 5 €\";x\n;;;\n2;R;B\n";
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let logs: [Vec<u8>; 6] = [
        table.replace('\n', "\r").replace("\rM", "\nM").into(),
        table.into(),
        format!("\u{feff}{}", table.replace('\n', "\r\n")).into(),
        table.replace('\n', "\r").into(),
        utf16(&table.replace(';', "\t")),
        encoding_rs::WINDOWS_1252.encode(table).0.into(),
    ];
    for log in logs {
        let read = read(log);
        assert_eq!(
            read.replies.concat().replace('\r', ""),
            "Q > Ça, \"ne\"\nMüller zahlt 5 €R > B"
        );
        assert_eq!((read.lines, read.flaws), (vec![4, 7], vec![]));
    }
    assert_eq!(read("question\tanswer\n\"Q\" or\tA\n").replies, ["\"Q\" or > A"]);
    assert_eq!(
        read("question_1,reply_1,question_2,reply_2\nQ,A,R,B\n").replies,
        ["Q > A", "Q | R > B"]
    );
    assert_eq!(read("answer,answer\nA,B\n").replies, [" > A", " > B"]);
}

#[test]
fn a_cell_may_be_longer_than_what_is_read_at_a_time() {
    let read = read(format!("question,answer\nQ,\"{}\"\nR,last\n", "line\n".repeat(BLOCK)));
    assert_eq!((read.lines, read.flaws), (vec![2, BLOCK + 3], vec![]));
}

#[test]
fn a_long_document_is_read_in_pieces_that_keep_its_shape_and_its_lines() {
    let row = |reply: &str| json!({ "q": "Q \"}] ".repeat(20), "a": reply });
    let rows: Vec<_> = (0..6000).map(|n| row(if n == 5999 { "last" } else { "A" })).collect();
    let by_id: Value =
        rows.iter().enumerate().map(|(id, row)| (id.to_string(), row.clone())).collect();
    for (document, path) in [
        (json!(rows), "$[*].a"),
        (
            json!({ "v": 1, "meta": {}, "pages": [{ "n": 1, "rows": rows }], "end": true }),
            "$.pages[?@.n==1].rows[*].a",
        ),
        (json!({ "rows": by_id }), "$.rows.*.a"),
    ] {
        let log = format!("{document:#}");
        let line = log.lines().position(|line| line.contains("last")).unwrap() + 1;
        let read = read_with(log, &layout(&format!("--reply {path}")));
        assert_eq!(
            (read.replies.len(), read.lines.last(), read.flaws),
            (6000, Some(&line), vec![]),
            "{path}"
        );
        assert!(read.largest_record < 300 << 10, "{path}");
    }
}
