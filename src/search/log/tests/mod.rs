//! Each format, from its bytes to the replies with what the user had said before them.

mod conversations;
mod files;
mod shapes;

use std::io::Cursor;

use serde_json::{Value, json};

use super::*;
use crate::search::history::History;

#[derive(Default, Debug)]
struct Read {
    /// "question | question > reply".
    replies: Vec<String>,
    lines: Vec<usize>,
    /// Every other text, after its role.
    others: Vec<String>,
    flaws: Vec<(usize, Flaw)>,
    largest_record: usize,
}

fn read_with(log: impl Into<Vec<u8>>, layout: &Layout) -> Read {
    let (mut read, mut history) = (Read::default(), History::new());
    read_text(Text::new(Box::new(Cursor::new(log.into()))).unwrap(), layout, |record, turns| {
        read.flaws.extend(record.flaw.map(|flaw| (record.line, flaw)));
        read.largest_record = read.largest_record.max(record.json.len());
        let others = turns.iter().filter(|turn| !turn.is_spoken());
        read.others.extend(others.map(|turn| format!("{:?} {}", turn.role, turn.text)));
        history.read(turns, |reply, said, _| {
            read.replies.push(format!("{} > {}", said.join(" | "), reply.text));
            if read.lines.len() < 10 || reply.text == "last" {
                read.lines.push(record.line_of(reply.node));
            }
        });
    });
    read
}

fn layout(flags: &str) -> Layout {
    #[derive(clap::Parser)]
    struct Line {
        #[command(flatten)]
        flags: LayoutFlags,
    }
    let words = ["search"].into_iter().chain(flags.split_whitespace());
    Layout::new(&<Line as clap::Parser>::parse_from(words).flags).unwrap()
}

fn read(log: impl Into<Vec<u8>>) -> Read {
    read_with(log, &layout(""))
}

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

fn says(role: &str, content: &str) -> Value {
    json!({ "role": role, "content": content })
}
