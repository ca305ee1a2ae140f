//! A quoted reply as plain and marked pieces, whole or shortened round the giveaway.

use crate::record::Quote;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Piece {
    pub text: String,
    pub marked: bool,
}

/// The whole text. Marks may overlap, come in any order, or miss the text and its characters.
pub(super) fn pieces(quote: &Quote) -> Vec<Piece> {
    let text = &quote.text;
    let mut marks = quote.marks.clone();
    marks.sort_by_key(|mark| mark.start);
    let mut pieces: Vec<Piece> = Vec::new();
    let mut add = |text: &str, marked| match pieces.last_mut() {
        _ if text.is_empty() => {}
        Some(last) if last.marked == marked => last.text += text,
        _ => pieces.push(Piece { text: text.to_owned(), marked }),
    };
    let mut done = 0;
    for mark in marks {
        let start = text.floor_char_boundary(mark.start).max(done);
        let end = text.ceil_char_boundary(mark.end).max(start);
        add(&text[done..start], false);
        add(&text[start..end], true);
        done = end;
    }
    add(&text[done..], false);
    pieces
}

/// At most `limit` characters, placed so that the first mark shows, with "…" at each cut.
pub(super) fn shortened(quote: &Quote, limit: usize) -> Vec<Piece> {
    let whole = pieces(quote);
    let length = |piece: &Piece| piece.text.chars().count();
    let total: usize = whole.iter().map(length).sum();
    let first_mark = whole.iter().position(|piece| piece.marked).unwrap_or(0);
    let lead: usize = whole[..first_mark].iter().map(length).sum();
    let start = lead.saturating_sub(limit / 3).min(total.saturating_sub(limit));
    // Begin with a whole word, if one begins soon and no later than the mark.
    let mut ahead = quote.text.chars().take(lead).skip(start.saturating_sub(1)).take(12);
    let to_word = ahead.position(char::is_whitespace).filter(|_| start > 0);
    let start = start + to_word.unwrap_or(0);
    let end = start + limit;

    let cut = || Piece { text: "…".to_owned(), marked: false };
    let mut kept = Vec::from_iter((start > 0).then(cut));
    let mut at = 0;
    for piece in &whole {
        let inside = piece.text.chars().take(end.saturating_sub(at)).skip(start.saturating_sub(at));
        kept.push(Piece { text: inside.collect(), marked: piece.marked });
        at += length(piece);
    }
    kept.retain(|piece| !piece.text.is_empty());
    kept.extend((end < total).then(cut));
    kept
}

/// The first `limit` characters.
pub(super) fn clipped(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

pub(super) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
