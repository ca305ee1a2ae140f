//! The cookies of one conversation.

use reqwest::header::SET_COOKIE;

use crate::call::web::Response;
use crate::target::session::Conversation;

/// The jar lasts one conversation with one application, so paths and domains do not matter.
pub(super) fn keep(conversation: &mut Conversation, response: &Response) {
    for cookie in response.headers().get_all(SET_COOKIE).iter().filter_map(|it| it.to_str().ok()) {
        let mut pairs = cookie.split(';').filter_map(|pair| pair.trim().split_once('='));
        let Some((name, value)) = pairs.next() else { continue };
        let expired = pairs.any(|(attribute, age)| {
            attribute.eq_ignore_ascii_case("max-age")
                && age.parse::<i64>().is_ok_and(|age| age <= 0)
        });
        if expired || value.is_empty() {
            conversation.cookies.remove(name);
        } else {
            conversation.cookies.insert(name.to_owned(), value.to_owned());
        }
    }
}
