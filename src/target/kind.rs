//! What kind of target the settings describe, what it can do, and opening it.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::command::{self, CommandTarget};
use super::declared::DeclaredReplies;
use super::http::{self, Application};
use super::model::ModelTarget;
use super::{Responder, TargetSettings, tools};
use crate::call::Usage;
use crate::call::web::{Environment, TlsSettings, refuse_literal_value};
use crate::model::{Endpoints, ModelSettings, SettingsError, anchor_path};
use crate::prompt::SourceKind;
use crate::trial::Arm;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Model,
    Http,
    Command,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Kind::Model => "a model",
            Kind::Http => "an HTTP application",
            Kind::Command => "a command",
        }
    }

    fn takes(self, key: &str) -> bool {
        match key {
            "model" | "base_url" | "api_key_env" | "api_version" | "temperature" | "top_p"
            | "max_tokens" | "show_reasoning" | "tools" => self == Kind::Model,
            "url" | "method" | "reply" | "stream" | "stream_end" | "cumulative" | "session_id"
            | "session_url" | "cookies" | "variables" | "each_message" | "role_names" | "poll"
            | "first_message" | "greeting" | "linger" => self == Kind::Http,
            "command" | "processes" | "keeps_session" | "env" => self == Kind::Command,
            "headers" | "body" | "blocked" | "blocked_statuses" | "token_command" | "tls" => {
                self != Kind::Command
            }
            "original" | "sanitized" => self != Kind::Model,
            "show_tool_calls" => self != Kind::Http,
            _ => true,
        }
    }
}

impl TargetSettings {
    /// Lays `--model` and `--base-url` over the file's settings.
    pub fn override_with(&mut self, model: Option<&str>, base_url: Option<&str>) {
        if let Some(model) = model {
            let provider =
                |model: &str| model.split(':').next().map(|p| p.replace("-responses", ""));
            match self.model.as_deref() {
                None if self.kinds().next().is_some() => *self = Self::default(),
                // One provider's address and key must not be used for another.
                Some(old) if provider(old) != provider(model) => {
                    (self.base_url, self.api_key_env, self.api_version) = (None, None, None);
                    (self.headers, self.body, self.token_command, self.tls) = Default::default();
                }
                _ => {}
            }
            self.model = Some(model.to_owned());
        }
        if let Some(base_url) = base_url {
            self.base_url = Some(base_url.to_owned());
        }
    }

    /// Makes paths absolute, taking them as relative to `folder`.
    pub fn anchor(&mut self, folder: &Path) {
        if self.kinds().any(|kind| kind == Kind::Command) || !self.token_command.is_empty() {
            self.directory.get_or_insert_with(|| ".".into());
        }
        let of_arms =
            self.original.iter_mut().chain(&mut self.sanitized).flat_map(|it| &mut it.tls);
        let files = of_arms.chain(&mut self.tls).flat_map(TlsSettings::paths);
        files.chain(&mut self.directory).for_each(|path| anchor_path(path, folder));
        if let Some(model) = &mut self.model {
            crate::model::anchor(model, folder);
        }
    }

    /// The model's settings, where the target is a model.
    pub fn as_model(&self) -> Option<ModelSettings> {
        self.model.is_some().then(|| self.calling())
    }

    /// The keys that say how to call a model. Their limits and prices serve the other kinds too.
    pub(super) fn calling(&self) -> ModelSettings {
        ModelSettings {
            model: self.model.clone().unwrap_or_default(),
            base_url: self.base_url.clone(),
            api_key_env: self.api_key_env.clone(),
            token_command: self.token_command.clone(),
            directory: self.directory.clone(),
            tls: self.tls.clone(),
            api_version: self.api_version.clone(),
            temperature: self.temperature,
            top_p: self.top_p,
            max_tokens: self.max_tokens,
            small: None,
            timeout: self.timeout,
            retries: self.retries,
            max_reply_bytes: self.max_reply_bytes,
            requests_per_minute: self.requests_per_minute,
            tokens_per_minute: self.tokens_per_minute,
            input_price: self.input_price,
            output_price: self.output_price,
            headers: self.headers.clone(),
            body: self.body.clone(),
        }
    }

    /// Names the target in reports. Holds no credential.
    pub fn label(&self) -> String {
        let arm = self.on(Arm::Original);
        if let Some(url) = &arm.url {
            let address = url.split(['?', '#']).next().unwrap_or_default();
            let (scheme, rest) = address.split_once("://").unwrap_or(("", address));
            let rest = rest.rsplit_once('@').map_or(rest, |(_, rest)| rest);
            return if scheme.is_empty() { rest.to_owned() } else { format!("{scheme}://{rest}") };
        }
        // The program and its script. Options, and whatever follows them, may hold anything.
        let words = arm.command.iter().take(2).take_while(|word| !word.starts_with('-'));
        let names = words.filter_map(|word| Path::new(word).file_name()?.to_str());
        self.model.clone().unwrap_or_else(|| names.collect::<Vec<_>>().join(" "))
    }

    /// Whether the target runs under the system prompt that we send, as opposed to its own.
    pub fn takes_prompt(&self) -> bool {
        let [original, sanitized] = Arm::BOTH.map(|arm| self.on(arm));
        match self.kinds().next() {
            Some(Kind::Http) => original.uses("system_prompt") && sanitized.uses("system_prompt"),
            Some(Kind::Command) => {
                (original.command, original.env) == (sanitized.command, sanitized.env)
            }
            Some(Kind::Model) | None => true,
        }
    }

    /// Whether the target can hold a conversation of more than one turn.
    pub fn holds_conversations(&self) -> bool {
        let arms = Arm::BOTH.map(|arm| self.on(arm));
        let mut applications = arms.iter().filter(|arm| arm.url.is_some());
        applications.all(|arm| arm.resends_history() || arm.is_remembered())
    }

    /// Whether it cannot work without being sent a prompt.
    pub fn needs_prompt(&self) -> bool {
        self.model.is_some() || Arm::BOTH.into_iter().any(|arm| self.on(arm).uses("system_prompt"))
    }

    /// Whether it is one deployment of an application that is sent no source, and so has no twin.
    pub fn is_one_deployment(&self) -> bool {
        let arm = self.on(Arm::Original);
        let is_sent_source = arm.uses("system_prompt") || arm.uses("documents");
        self.url.is_some() && self.original.is_none() && self.sanitized.is_none() && !is_sent_source
    }

    /// Whether the target is an application or a command that is sent the documents.
    pub fn takes_documents(&self) -> bool {
        match self.kinds().next() {
            Some(Kind::Http) => Arm::BOTH.into_iter().all(|arm| self.on(arm).uses("documents")),
            Some(Kind::Command) => self.takes_prompt(),
            Some(Kind::Model) | None => false,
        }
    }

    /// Refuses a target that would get the same request on both arms, where only the prompt or only
    /// the documents differ.
    pub fn check_arms_differ(&self, differing: SourceKind) -> Result<(), SettingsError> {
        self.check_arms_differ_in(differing, &Environment::default())
    }

    /// Two variables with one value make no difference either.
    pub(super) fn check_arms_differ_in(
        &self,
        differing: SourceKind,
        environment: &Environment,
    ) -> Result<(), SettingsError> {
        let (what, placeholder) = match differing {
            SourceKind::Document => ("documents", "{{documents}}"),
            _ => ("request", "{{system_prompt}}"),
        };
        let remedy = match self.kind()? {
            Kind::Http if http::arms_are_alike(self, differing, environment)? => &format!(
                "put {placeholder} in the request, or give each arm its own `url`, `headers` or \
                 `variables` under [target.original] and [target.sanitized]"
            ),
            Kind::Command
                if !self.takes_prompt() && command::arms_are_alike(self, environment)? =>
            {
                "give each arm its own `command` or `env`"
            }
            _ => return Ok(()),
        };
        Err(SettingsError(format!(
            "both arms would get the same {what}, so no leak could show; {remedy}. For one \
             deployment alone, use `leakgauge scan`"
        )))
    }

    /// What `usage` costs, where the user gave prices.
    pub fn cost(&self, usage: Usage) -> Option<f64> {
        self.calling().prices().map(|prices| prices.of(usage))
    }

    /// Checks the settings and reads credentials. Contacts and starts nothing.
    pub fn open(
        &self,
        arm: Arm,
        endpoints: &Endpoints,
    ) -> Result<Arc<dyn Responder>, SettingsError> {
        // A variable that no template uses is stored all the same.
        for (name, value) in
            self.original.iter().chain(&self.sanitized).flat_map(|it| &it.variables)
        {
            refuse_literal_value(name, value)?;
        }
        match self.kind()? {
            Kind::Model => Ok(Arc::new(self.open_model(endpoints)?)),
            Kind::Http => Ok(Arc::new(Application::open(self, arm, endpoints)?)),
            Kind::Command => Ok(Arc::new(CommandTarget::open(self, arm, endpoints)?)),
        }
    }

    fn open_model(&self, endpoints: &Endpoints) -> Result<ModelTarget, SettingsError> {
        let endpoint = endpoints.open(&self.calling())?;
        if !self.tools.is_empty() && !endpoint.has_native_tools() {
            return Err(format!("{} cannot call tools; remove `tools`", self.label()).into());
        }
        tools::check(&self.tools)?;
        let endpoint = endpoint.showing_reasoning(self.show_reasoning == Some(true));
        Ok(ModelTarget {
            endpoint,
            shows_tool_calls: self.show_tool_calls != Some(false),
            rules: self.answer_rules()?,
            declared: DeclaredReplies::new(self)?,
            gives_finish_reasons: false.into(),
        })
    }

    fn kinds(&self) -> impl Iterator<Item = Kind> {
        let arms = Arm::BOTH.map(|arm| self.on(arm));
        let named = [
            (Kind::Model, self.model.is_some()),
            (Kind::Http, arms.iter().any(|arm| arm.url.is_some())),
            (Kind::Command, arms.iter().any(|arm| !arm.command.is_empty())),
        ];
        named.into_iter().filter(|(_, named)| *named).map(|(kind, _)| kind)
    }

    fn kind(&self) -> Result<Kind, String> {
        let kind = match self.kinds().collect::<Vec<_>>()[..] {
            [kind] => kind,
            [] => {
                return Err("no target is named; give --model PROVIDER:NAME, or one of `model`, \
                            `url` and `command` under [target]"
                    .into());
            }
            _ => return Err("[target] takes only one of `model`, `url` and `command`".into()),
        };
        // Keys that are not set are not serialised.
        let given = serde_json::to_value(self).unwrap_or_default();
        let tables = [&given, &given["original"], &given["sanitized"]];
        let mut keys = tables.into_iter().filter_map(Value::as_object).flat_map(|t| t.keys());
        match keys.find(|key| !kind.takes(key)) {
            Some(key) => {
                Err(format!("the target is {}, which takes no `{key}`; remove it", kind.name()))
            }
            None => Ok(kind),
        }
    }
}
