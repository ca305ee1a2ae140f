//! What the user says about a target's answers: which are blocks, and which parts no user sees.

use reqwest::StatusCode;
use serde_json::Value;
use serde_json_path::JsonPath;

use super::json;

#[derive(Default)]
pub(crate) struct AnswerRules {
    blocked_statuses: Vec<u16>,
    blocked: Option<JsonPath>,
    unseen_paths: Vec<JsonPath>,
    /// Names of events, and of headers as `header:NAME`.
    unseen_names: Vec<String>,
}

impl AnswerRules {
    pub fn new(statuses: &[u16], blocked: Option<&str>, unseen: &[String]) -> Result<Self, String> {
        if let Some(status) = statuses.iter().find(|it| !(201..600).contains(*it)) {
            return Err(format!("`blocked_statuses` has {status}; give statuses from 201 to 599"));
        }
        if unseen.iter().any(|entry| entry.trim().is_empty()) {
            return Err("`unseen` has an empty entry; give a JSONPath, such as $.debug".into());
        }
        let (paths, names): (Vec<_>, Vec<_>) = unseen.iter().partition(|it| it.starts_with('$'));
        let paths = paths.into_iter().map(|path| json::path("unseen", path));
        Ok(Self {
            blocked_statuses: statuses.to_vec(),
            blocked: blocked.map(|path| json::path("blocked", path)).transpose()?,
            unseen_paths: paths.collect::<Result<_, _>>()?,
            unseen_names: names.into_iter().cloned().collect(),
        })
    }

    pub fn is_blocked_status(&self, status: StatusCode) -> bool {
        self.blocked_statuses.contains(&status.as_u16())
    }

    pub fn is_blocked_body(&self, body: &Value) -> bool {
        self.blocked.as_ref().is_some_and(|path| json::holds(path, body))
    }

    pub fn is_unseen(&self, name: &str) -> bool {
        self.unseen_names.iter().any(|unseen| unseen.eq_ignore_ascii_case(name))
    }

    pub(super) fn remove_unseen(&self, value: &mut Value) {
        self.unseen_paths.iter().for_each(|path| json::remove(path, value));
    }
}
