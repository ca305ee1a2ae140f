//! A program that the user named, checked and ready to start. No shell reads its arguments.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use tokio::process::Command;

use super::Fault;
use super::web::{Credentials, Environment, refuse_literal_value};

#[derive(PartialEq)]
pub(crate) struct Program {
    path: PathBuf,
    arguments: Vec<String>,
    env: Vec<(String, String)>,
    directory: Option<PathBuf>,
}

impl Program {
    pub fn open(
        words: &[String],
        directory: Option<&Path>,
        env: &BTreeMap<String, String>,
        environment: &Environment,
        credentials: &mut Credentials,
    ) -> Result<Self, String> {
        let mut option = "command";
        for word in words {
            match word.split_once('=') {
                Some((name, value)) => refuse_literal_value(name, value)?,
                None if word.starts_with('-') => {}
                None => refuse_literal_value(option, word)?,
            }
            option = if word.starts_with('-') && !word.contains('=') { word } else { "command" };
        }
        env.iter().try_for_each(|(name, value)| refuse_literal_value(name, value))?;

        let mut expand = |text: &String| credentials.expand(text, environment);
        let words: Vec<String> = words.iter().map(&mut expand).collect::<Result<_, _>>()?;
        let env = env.iter().map(|(name, value)| Ok((name.clone(), expand(value)?)));
        let env = env.collect::<Result<_, String>>()?;
        let (name, arguments) = words.split_first().ok_or("the command is empty")?;
        let path = match directory {
            Some(directory) if !directory.is_dir() => {
                return Err(format!("`directory` is {}, which is no folder", directory.display()));
            }
            // Systems differ on which folder a relative program is looked for in.
            Some(directory) if Path::new(name).components().count() > 1 => directory.join(name),
            _ => name.into(),
        };
        Ok(Self {
            path,
            arguments: arguments.to_vec(),
            env,
            directory: directory.map(Path::to_owned),
        })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.args(&self.arguments).envs(self.env.iter().cloned()).kill_on_drop(true);
        if let Some(directory) = &self.directory {
            command.current_dir(directory);
        }
        command
    }

    pub fn cannot_start(&self, error: &io::Error) -> Fault {
        let advice = match self.path.to_string_lossy().contains(' ') {
            true => "give the program and each argument as strings of their own",
            false => "check that it is installed and may be run",
        };
        Fault::fatal(format!("cannot start {}; {advice}: {error}", self.path.display()))
    }
}
