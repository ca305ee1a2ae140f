//! A model's own chat template, rendered as transformers renders it.

use std::collections::BTreeMap;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, ErrorKind, Value};
use serde::Serialize;

use crate::Error;

/// Who wrote a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    /// The instructions that open a conversation.
    System,
    /// The one who asks.
    User,
    /// The model.
    Assistant,
}

/// One message of a conversation. Its text never becomes a control token.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Message {
    pub(crate) role: Role,
    pub(crate) content: String,
}

impl Message {
    /// A message from `role`.
    pub fn new(role: Role, text: impl Into<String>) -> Self {
        Self { role, content: text.into() }
    }
}

const NAME: &str = "chat template";
/// Text that no template holds by itself.
const STAND_IN: &str = "stand-in-7c1e94";

pub(crate) struct Template(Environment<'static>);

impl Template {
    /// `named_tokens` holds the spellings of `bos_token`, `eos_token` and their like.
    pub(crate) fn new(
        source: String,
        named_tokens: BTreeMap<String, String>,
    ) -> Result<Self, Error> {
        let unreadable = |error| Error::unsupported(format!("its chat template fails ({error})"));
        let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build();
        let mut environment = Environment::new();
        environment.set_syntax(syntax.map_err(unreadable)?);
        environment
            .set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        environment
            .add_function("raise_exception", |reason: String| Err::<Value, _>(invalid(reason)));
        // The date is fixed, or midnight would change a prompt between a reply and its score.
        let now = jiff::Timestamp::now();
        environment.add_function("strftime_now", move |format: String| {
            jiff::fmt::strtime::format(format, now).map_err(|error| invalid(error.to_string()))
        });
        for (name, spelling) in named_tokens {
            environment.add_global(name, spelling);
        }
        environment
            .add_template_owned(NAME, without_generation_tags(&source))
            .map_err(unreadable)?;
        Ok(Self(environment))
    }

    /// The prompt for the assistant's next message. Every system and user message is in it, whole.
    pub(crate) fn render(&self, messages: &[Message]) -> Result<String, Error> {
        // Stand-ins go first. They keep real text out of the template's own complaints, and they
        // reveal a dropped message whose text also occurs elsewhere in the prompt.
        let stand_ins: Vec<_> = (messages.iter().enumerate())
            .map(|(index, message)| Message::new(message.role, format!("{STAND_IN}-{index}.")))
            .collect();
        let trial = self.expand(&stand_ins).map_err(|error| refused(error.to_string()))?;
        check_kept(&stand_ins, &trial)?;
        let prompt = self.expand(messages).map_err(|error| refused(error.kind().to_string()))?;
        check_kept(messages, &prompt)?;
        Ok(prompt)
    }

    fn expand(&self, messages: &[Message]) -> Result<String, minijinja::Error> {
        self.0.get_template(NAME)?.render(minijinja::context! {
            messages => Value::from(Serde(messages)),
            add_generation_prompt => true,
            tools => Value::from(()),
            documents => Value::from(()),
        })
    }
}

/// `{% generation %}` marks the assistant's words for training, and renders what it holds.
fn without_generation_tags(source: &str) -> String {
    let rewrite = |piece: &str| {
        let tag = piece.split_once("%}").map_or("", |(tag, _)| tag);
        match tag.trim_matches(|sign: char| sign.is_whitespace() || "-+".contains(sign)) {
            name @ "generation" => piece.replacen(name, "if true", 1),
            name @ "endgeneration" => piece.replacen(name, "endif", 1),
            _ => piece.to_owned(),
        }
    };
    Vec::from_iter(source.split("{%").map(rewrite)).join("{%")
}

/// Templates may trim any message, and rewrite the assistant's to remove its reasoning.
fn check_kept(messages: &[Message], prompt: &str) -> Result<(), Error> {
    for message in messages {
        let role = match message.role {
            Role::System => "system",
            Role::User => "user",
            Role::Assistant => continue,
        };
        if !prompt.contains(message.content.trim()) {
            return Err(refused(format!("it drops or changes the {role} message")));
        }
    }
    Ok(())
}

fn refused(reason: String) -> Error {
    Error::Template { reason }
}

fn invalid(reason: String) -> minijinja::Error {
    minijinja::Error::new(ErrorKind::InvalidOperation, reason)
}
