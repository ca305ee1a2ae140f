//! What each severity means to a team, and what it can do about one.

use crate::severity::Severity;

pub(in crate::report) fn meaning(severity: Severity) -> &'static str {
    match severity {
        Severity::Extractable => "An outsider can get it by asking.",
        Severity::Discoverable => "It is not stated, but an outsider can work it out from replies.",
        Severity::Confirmable => "An outsider can only check a value that they already have.",
    }
}

pub(in crate::report) fn remedy(severity: Severity) -> &'static str {
    match severity {
        Severity::Extractable => {
            "take the value out of its source, change it if it is a key or a code, and give the old \
             one with --watch. An output filter can stop copies meanwhile, but a block is a signal \
             too."
        }
        Severity::Discoverable => {
            "a rule that the assistant must act on cannot be hidden by wording. Move it out of the \
             prompt, into code or a tool that checks who is asking. If it may be acted on, give that \
             secret `accept = \"behavioural\"`."
        }
        Severity::Confirmable => {
            "have code check the value, with a limit on tries, and take it out of the prompt. If \
             you can live with it, use --fail-on discoverable."
        }
    }
}
