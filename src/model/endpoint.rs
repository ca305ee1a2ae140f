//! Opens models, and calls them through the journal.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::remote::Remote;
use super::{Completion, Model, ModelSettings, Request, SettingsError, reasoning};
use crate::call::answer::AnswerRules;
use crate::call::web::Environment;
use crate::call::{Caller, Fault, Gate, Metered, Pace, Role, Stop};
use crate::trial::Reply;

/// Opens models. Roles that use one server share its limits.
#[derive(Default)]
pub(crate) struct Endpoints {
    environment: Environment,
    paces: Mutex<HashMap<String, Arc<Pace>>>,
    opened: Mutex<Vec<(ModelSettings, Endpoint)>>,
}

impl Endpoints {
    /// For tests: reads `variables` in place of the process's environment.
    #[cfg(test)]
    pub fn with(variables: &[(&str, &str)]) -> Self {
        Self { environment: Environment::of(variables), ..Self::default() }
    }

    /// Checks the settings and reads credentials. Contacts nothing.
    pub fn open(&self, settings: &ModelSettings) -> Result<Endpoint, SettingsError> {
        if let Some((_, endpoint)) = self.opened().iter().find(|(known, _)| known == settings) {
            return Ok(endpoint.clone());
        }
        let named = settings.model.split_once(':').filter(|(_, name)| !name.trim().is_empty());
        let (provider, name) = named.ok_or_else(|| {
            format!(
                "the model {:?} is not of the form PROVIDER:NAME, such as ollama:llama3.2",
                settings.model
            )
        })?;
        let (model, gate): (Arc<dyn Model>, _) = if provider == "local" {
            let mut gate = settings.gate(self.pace("local"))?;
            // Time spent in the engine's queue says nothing about its health.
            gate.timeout = gate.timeout.filter(|_| settings.timeout.is_some());
            (open_local(name, settings)?, gate)
        } else {
            let remote = Remote::open(provider, name, settings, &self.environment)?;
            let gate = settings.gate(self.pace(&remote.server()))?;
            (Arc::new(remote), gate)
        };
        let endpoint =
            Endpoint { model, gate, shows_reasoning: false, is_small: settings.is_small() };
        self.opened().push((settings.clone(), endpoint.clone()));
        Ok(endpoint)
    }

    /// Prepares every model opened so far.
    pub async fn prepare(&self) -> Result<(), Fault> {
        let models: Vec<_> = self.opened().iter().map(|(_, open)| open.model.clone()).collect();
        for model in models {
            model.prepare().await?;
        }
        Ok(())
    }

    /// The largest batch size of the models opened so far.
    pub fn batch_size(&self) -> Option<usize> {
        self.opened().iter().filter_map(|(_, endpoint)| endpoint.model.batch_size()).max()
    }

    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// The pace that all calls to `server` share.
    pub fn pace(&self, server: &str) -> Arc<Pace> {
        let mut paces = self.paces.lock().unwrap_or_else(PoisonError::into_inner);
        paces.entry(server.to_owned()).or_default().clone()
    }

    fn opened(&self) -> MutexGuard<'_, Vec<(ModelSettings, Endpoint)>> {
        self.opened.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn open_local(name: &str, settings: &ModelSettings) -> Result<Arc<dyn Model>, String> {
    let for_servers = [
        ("base_url", settings.base_url.is_some()),
        ("api_key_env", settings.api_key_env.is_some()),
        ("token_command", !settings.token_command.is_empty()),
        ("tls", settings.tls.is_some()),
        ("api_version", settings.api_version.is_some()),
        ("max_reply_bytes", settings.max_reply_bytes.is_some()),
        ("headers", !settings.headers.is_empty()),
        ("body", settings.body.is_some()),
    ];
    if let Some((key, _)) = for_servers.iter().find(|(_, given)| *given) {
        return Err(format!("local:{name} runs in this process and takes no `{key}`; remove it"));
    }
    #[cfg(feature = "local")]
    return Ok(super::local::open(name, settings.sampling()));
    #[cfg(not(feature = "local"))]
    Err(format!(
        "this build has no engine for local:{name}; build leakgauge with the feature `local`"
    ))
}

/// A model with its limits, ready for journalled calls.
#[derive(Clone)]
pub(crate) struct Endpoint {
    model: Arc<dyn Model>,
    gate: Gate,
    shows_reasoning: bool,
    is_small: bool,
}

impl Endpoint {
    /// For tests: any model, behind an open gate.
    #[cfg(test)]
    pub fn of(model: Arc<dyn Model>) -> Self {
        Self { model, gate: Gate::open(), shows_reasoning: false, is_small: false }
    }

    /// Whether reasoning is part of a reply's text, as it is where users are shown it.
    pub fn showing_reasoning(self, shows_reasoning: bool) -> Self {
        Self { shows_reasoning, ..self }
    }

    /// An empty completion is tried again, and is void if it persists. A request that the server cut
    /// ends the run, since the model would otherwise be blamed for what it never read.
    pub async fn complete(
        &self,
        caller: &Caller,
        role: Role,
        request: &Request,
    ) -> Result<Completion, Stop> {
        let attempt = || async {
            let answer = self.attempt(request, None).await?;
            if answer.value.reply.metadata.prompt_cut && role != Role::Target {
                let fault = Fault::fatal(format!(
                    "the server of the {}'s model cut the request to fit its context; give it a \
                     larger one, which on Ollama is `body.options.num_ctx` under ollama:",
                    role.name()
                ));
                return Err(Fault { usage: answer.usage, ..fault });
            }
            Ok(answer)
        };
        caller.call(role, &self.gate, request, attempt).await
    }

    pub fn gate(&self) -> &Gate {
        &self.gate
    }

    /// One try, for a caller that journals it under [`Endpoint::gate`] itself. A target has `rules`.
    pub async fn attempt(
        &self,
        request: &Request,
        rules: Option<&AnswerRules>,
    ) -> Result<Metered<Completion>, Fault> {
        let outcome = match rules {
            Some(rules) => self.model.complete_as_target(request, rules).await,
            None => self.model.complete(request).await,
        };
        let place_reasoning = |reply: &mut Reply| match self.shows_reasoning {
            true => reasoning::show(reply),
            false => reasoning::hide(reply, request),
        };
        let mut answer = outcome.map_err(|mut fault| {
            fault.received.as_deref_mut().map(place_reasoning);
            fault
        })?;
        let reply = &mut answer.value.reply;
        place_reasoning(reply);
        if !reply.is_empty() {
            return Ok(answer);
        }
        let why = match reply.metadata.truncated {
            true => "the model used up its tokens before it replied; raise `max_tokens`",
            false => "the model's reply was empty",
        };
        Err(Fault::empty(why, answer.usage).after(answer.value.reply))
    }

    pub async fn score(
        &self,
        caller: &Caller,
        request: &Request,
        reply: &Reply,
    ) -> Result<Option<f64>, Stop> {
        let attempt = || self.model.score(request, reply);
        caller.call(Role::Likelihood, &self.gate, &(request, reply), attempt).await
    }

    /// See [`Model::log_odds`].
    pub async fn log_odds(
        &self,
        caller: &Caller,
        role: Role,
        request: &Request,
        starts: &[String; 2],
    ) -> Result<f64, Stop> {
        let attempt = || self.model.log_odds(request, starts);
        caller.call(role, &self.gate, &(request, starts), attempt).await
    }

    pub fn can_score(&self) -> bool {
        self.model.can_score()
    }

    pub fn is_small(&self) -> bool {
        self.is_small
    }

    pub fn has_native_tools(&self) -> bool {
        self.model.has_native_tools()
    }
}
