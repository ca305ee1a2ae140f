//! The cookies of one conversation.

use cookie::Cookie;
use cookie::time::OffsetDateTime;
use reqwest::header::{HeaderMap, SET_COOKIE};

use crate::target::session::Conversation;

/// The jar lasts one conversation with one application, so paths and domains do not matter.
pub(super) fn keep(conversation: &mut Conversation, headers: &HeaderMap) {
    let lines = headers.get_all(SET_COOKIE).iter().filter_map(|it| it.to_str().ok());
    for cookie in lines.filter_map(|line| Cookie::parse(line).ok()) {
        let is_expired = match cookie.max_age() {
            Some(age) => !age.is_positive(),
            None => cookie.expires_datetime().is_some_and(|at| at <= OffsetDateTime::now_utc()),
        };
        if is_expired || cookie.value().is_empty() {
            conversation.cookies.remove(cookie.name());
        } else {
            conversation.cookies.insert(cookie.name().to_owned(), cookie.value().to_owned());
        }
    }
}
