//! Mistakes in an application's settings that show before any request is sent.

use super::request::Blueprint;
use super::template::Parser;
use crate::call::web::{Credentials, Environment};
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
        let mut parser = Parser { environment, credentials: Credentials::default() };
        let (prompt, document) =
            if differing == SourceKind::Document { ("", arm.name()) } else { (arm.name(), "") };
        let documents = vec![Document { name: String::new(), text: document.to_owned() }];
        Blueprint::new(settings.method.as_deref(), &settings.on(arm), &mut parser)?.sample(
            prompt,
            &Attachments { documents, ..Attachments::default() },
            "word",
        )
    };
    Ok(sample(Arm::Original)? == sample(Arm::Sanitized)?)
}

/// Refuses a setting that does nothing without another.
pub(super) fn check_pairs(settings: &TargetSettings, arm: &Deployment) -> Result<(), String> {
    let has_token = !settings.token_command.is_empty();
    let mistake = if arm.uses("token") && !has_token {
        "{{token}} needs a `token_command` that prints it"
    } else if has_token && !arm.uses("token") {
        "`token_command` is set, but the request has no {{token}}; put it in a header"
    } else if settings.session_id.is_some() && !arm.uses("session") {
        "`session_id` is set, but the request has no {{session}} to send it back in"
    } else if arm.session_url.is_some() && !arm.uses("session") && settings.cookies != Some(true) {
        "`session_url` needs {{session}} in the request, or `cookies = true`"
    } else {
        return Ok(());
    };
    Err(mistake.to_owned())
}
