//! A credential that expires, and the user's command that prints a new one.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use tokio::sync::Mutex;

use super::{Credentials, Environment, Failure};
use crate::call::{Fault, FaultKind, Program};

/// So many tokens refused in a row mean that a new one will not help.
const MOST_REFUSED: u32 = 3;

pub(crate) struct Token {
    program: Program,
    /// Held while the command runs, so that calls in flight share one refresh.
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    current: Option<SecretString>,
    /// How often the command has run.
    edition: u64,
    refused: u32,
}

impl State {
    /// False if another call has already done so.
    fn discard(&mut self, edition: u64) -> bool {
        self.edition == edition && self.current.take().is_some()
    }
}

fn try_a_new_one(failure: &Failure) -> Fault {
    let fault = failure.fault_as(FaultKind::Transient, "the token was refused");
    Fault { retry_after: Some(Duration::ZERO), ..fault }
}

impl Token {
    /// None if there is no `command`.
    pub fn open(
        command: &[String],
        directory: Option<&Path>,
        environment: &Environment,
        credentials: &mut Credentials,
    ) -> Result<Option<Self>, String> {
        if command.is_empty() {
            return Ok(None);
        }
        let program =
            Program::open(command, directory, &BTreeMap::new(), environment, credentials)?;
        Ok(Some(Self { program, state: Mutex::default() }))
    }

    /// The token with its edition.
    pub async fn get(&self) -> Result<(SecretString, u64), Fault> {
        let mut state = self.state.lock().await;
        let token = match state.current.clone() {
            Some(token) => token,
            None => {
                let token = self.fetch().await?;
                state.edition += 1;
                state.current.insert(token).clone()
            }
        };
        Ok((token, state.edition))
    }

    pub async fn accepted(&self) {
        self.state.lock().await.refused = 0;
    }

    /// For a `failure` that says that the token is bad. The fault is fatal once new ones do not help.
    pub async fn refused(&self, edition: u64, failure: &Failure) -> Fault {
        let mut state = self.state.lock().await;
        state.refused += u32::from(state.discard(edition));
        match state.refused < MOST_REFUSED {
            true => try_a_new_one(failure),
            false => {
                failure.fault_as(FaultKind::Fatal, "it refuses every token of `token_command`")
            }
        }
    }

    /// For a `failure` that may as well be about the question, and so says nothing of later tokens.
    pub async fn doubted(&self, edition: u64, failure: &Failure) -> Fault {
        self.state.lock().await.discard(edition);
        try_a_new_one(failure)
    }

    /// Nothing that the command prints is shown, since any of it may be a credential.
    async fn fetch(&self) -> Result<SecretString, Fault> {
        let mut command = self.program.command();
        let output = command.stdin(Stdio::null()).output().await;
        let output = output.map_err(|error| self.program.cannot_start(&error))?;
        let token = SecretString::from(String::from_utf8_lossy(&output.stdout).trim());
        let problem = match token.expose_secret() {
            _ if !output.status.success() => format!("failed ({})", output.status),
            "" => "printed nothing".to_owned(),
            text if text.contains(char::is_control) => "printed more than one line".to_owned(),
            _ => return Ok(token),
        };
        Err(Fault::fatal(format!("`token_command` {problem}; run it by hand to see why")))
    }
}
