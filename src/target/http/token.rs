//! A credential that expires, and the user's command that prints a new one.

use std::process::Stdio;

use secrecy::{ExposeSecret, SecretString};
use tokio::sync::Mutex;

use crate::call::Fault;
use crate::target::program::Program;

/// So many tokens refused in a row mean that a new one will not help.
const MOST_REFUSED: u32 = 3;

pub(super) struct Token {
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

impl Token {
    pub fn new(program: Program) -> Self {
        Self { program, state: Mutex::default() }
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

    /// Says whether a new token is worth trying.
    pub async fn refused(&self, edition: u64) -> bool {
        let mut state = self.state.lock().await;
        if state.edition == edition && state.current.take().is_some() {
            state.refused += 1;
        }
        state.refused < MOST_REFUSED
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
