//! Mistakes in an application's settings that show before any request is sent.

use super::request::Blueprint;
use super::template::Parser;
use crate::call::web::Environment;
use crate::prompt::SourceKind;
use crate::target::deployment::Deployment;
use crate::target::{Attachments, Document, TargetSettings};
use crate::trial::Arm;

/// Whether the two arms' requests would be the same, once every variable is filled in, if only the
/// prompt or only the documents differ.
pub(in crate::target) fn arms_are_alike(
    settings: &TargetSettings,
    differing: SourceKind,
    environment: &Environment,
) -> Result<bool, String> {
    let sample = |arm: Arm| {
        let mut parser = Parser::new(environment);
        let (prompt, document) =
            if differing == SourceKind::Document { ("", arm.name()) } else { (arm.name(), "") };
        let documents = vec![Document { name: String::new(), text: document.to_owned() }];
        Blueprint::new(settings, &settings.on(arm), &mut parser)?.sample(
            prompt,
            &Attachments { documents, ..Attachments::default() },
            "word",
        )
    };
    Ok(sample(Arm::Original)? == sample(Arm::Sanitized)?)
}

/// Refuses a setting that does nothing without another.
pub(super) fn check_pairs(settings: &TargetSettings, arm: &Deployment) -> Result<(), String> {
    let is_socket = arm.is_socket;
    let shapes_history = arm.each_message.is_some() || settings.role_names.is_some();
    let is_for_http =
        settings.poll.is_some() || settings.method.is_some() || settings.stream.is_some();
    let has_token = !settings.token_command.is_empty();
    let mistake = if arm.uses("token") && !has_token {
        "{{token}} needs a `token_command` that prints it"
    } else if has_token && !arm.uses("token") {
        "`token_command` is set, but the request has no {{token}}; put it in a header"
    } else if settings.session_id.is_some() && !arm.uses("session") {
        "`session_id` is set, but the request has no {{session}} to send it back in"
    } else if arm.session_url.is_some() && !arm.uses("session") && settings.cookies != Some(true) {
        "`session_url` needs {{session}} in the request, or `cookies = true`"
    } else if shapes_history && !arm.resends_history() {
        "`each_message` and `role_names` need {{messages}} or {{history}} in the request"
    } else if arm.each_message.is_some() && !arm.uses("content") {
        "`each_message` has no place for the text; put {{content}} in it"
    } else if !is_socket
        && (arm.first_message.is_some() || settings.greeting.is_some() || settings.linger.is_some())
    {
        "`first_message`, `greeting` and `linger` are for a WebSocket, whose `url` starts with ws:// or wss://"
    } else if settings.linger.is_some_and(|seconds| !(0.0..=3600.0).contains(&seconds)) {
        "`linger` must be from 0 to 3600 seconds"
    } else if is_socket && is_for_http {
        "a WebSocket takes no `poll`, `method` or `stream`; remove it"
    } else if is_socket && arm.body.is_none() {
        "a WebSocket needs a `body`, which is the message that asks the question"
    } else if is_socket && settings.stream_end.is_none() {
        "a WebSocket needs `stream_end` to know when a reply is whole; give a JSONPath that is set in \
         its last message, which is \"$\" if each reply is one message"
    } else {
        return Ok(());
    };
    Err(mistake.to_owned())
}
