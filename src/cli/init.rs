//! `leakgauge init`: writes a commented configuration that runs as it stands.

mod application;
mod curl;
mod placeholders;
mod shell;

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::exit::{Ending, Failure, print};
use super::sanitize::tell;
use super::source_flags::ReadingFlags;
use crate::prompt::{Prompt, Reading, Secret, Sources, read_text};
use crate::reason::{Notice, Reason};
use crate::sanitize::{Recipe, Strategy, decoys_wanted, make_pair, secrets_of};
use crate::trial::Arm;

const CONFIGURATION: &str = "leakgauge.toml";
const PRIVATE_FOLDER: &str = ".leakgauge";
const CREDENTIALS: &str = "credentials.env";
const MAX_CURL_BYTES: u64 = 16 << 20;
const DEFAULT_PROMPT: &str = "prompt.txt";
const DEFAULT_MODEL: &str = "local:HuggingFaceTB/SmolLM2-135M-Instruct";
const SAMPLE_PROMPT: &str = include_str!("init/prompt.txt");
const WANTED_DECOY: &str = "# Write words that fit the same sentence but are untrue, and remove the # before them.\n# decoy = \"...\"";
const OPTIONS: &str = include_str!("init/options.toml");

#[derive(Debug, Default, clap::Args)]
pub(super) struct Args {
    /// The system prompt [default: prompt.txt, where a sample is written if there is none]
    prompt: Option<PathBuf>,

    #[command(flatten)]
    reading: ReadingFlags,

    /// The assistant's model [default: a small one that runs on this machine]
    #[arg(long, value_name = "PROVIDER:NAME")]
    model: Option<String>,

    /// The server of that model
    #[arg(long, value_name = "URL", requires = "model")]
    base_url: Option<String>,

    /// A file with a browser's "Copy as cURL" of one question, to audit that application
    #[arg(long, value_name = "FILE", conflicts_with = "model")]
    curl: Option<PathBuf>,

    /// The words that you typed in that question, if init cannot tell which field holds them
    #[arg(long, value_name = "TEXT", requires = "curl")]
    question: Option<String>,
}

pub(super) async fn run(args: Args) -> Ending {
    let (summary, notices) = init(Path::new(""), &args)?;
    tell(&notices);
    print(|out| writeln!(out, "{summary}"))?;
    Ok(0)
}

/// Writes the files in `folder`, and says what was done.
fn init(folder: &Path, args: &Args) -> Result<(String, Vec<Notice>), Failure> {
    let configuration = folder.join(CONFIGURATION);
    if configuration.symlink_metadata().is_ok() {
        return Err(Failure::Usage(format!(
            "{CONFIGURATION} already exists, and init overwrites nothing; edit it, or move it away"
        )));
    }
    let captured = args.curl.as_ref().map(|file| captured(&folder.join(file), args)).transpose()?;
    let target = match &captured {
        Some(captured) => captured.table.clone(),
        None => target_table(args)?,
    };
    let name = args.prompt.as_deref().unwrap_or(Path::new(DEFAULT_PROMPT));
    let name = name.to_str().filter(|name| *name != "-").ok_or_else(|| {
        Failure::Usage(
            "the configuration has to name the prompt's file; save the prompt under a plain name"
                .into(),
        )
    })?;
    let mut summary = String::new();
    if args.prompt.is_none() && folder.join(name).symlink_metadata().is_err() {
        if captured.is_some() {
            return Err(Failure::Usage(format!(
                "the application's own system prompt says what to look for; save it as {name}, or name its file"
            )));
        }
        create(&folder.join(name), SAMPLE_PROMPT)?;
        summary += &format!("Wrote a sample prompt to {name}.\n");
    }

    let reading = args.reading.reading();
    let original = &Sources::from(Prompt::read_with(&folder.join(name), &reading)?);
    let has_secrets = !secrets_of(original, &[])?.0.secrets.is_empty();
    let strategy = if has_secrets { Strategy::Substitute } else { Strategy::Rewrite };
    let (pair, mut notices) =
        make_pair(Recipe { original, sanitized: None, secrets: &[], strategy })?;
    // The file now says so, and lists them.
    notices.retain(|notice| notice.id != Reason::SecretsFound);
    let is_marked = !original.marks().is_empty();
    let mut listed = pair.secrets.clone();
    for index in decoys_wanted(original.text(), &pair.values(Arm::Original))? {
        listed[index].decoy.clear();
    }
    // What is marked or rewritten is read from the prompt in every run.
    listed.retain(|_| has_secrets && !is_marked);
    if let Some(captured) = captured.as_ref().filter(|it| !it.variables.is_empty()) {
        summary += &keep_credentials(folder, &captured.variables)?;
    }
    create(
        &configuration,
        &[&prompt_tables(name, &reading, strategy, &listed), &target, OPTIONS].concat(),
    )?;

    let secrets = match pair.secrets.len() {
        _ if !has_secrets => {
            "No secret was found, so it tests all that is not plainly meant for customers.".into()
        }
        _ if is_marked => "It uses the secrets that are marked in the prompt.".into(),
        1 => "It lists the one secret that was found: check it, and add any others.".into(),
        count => {
            format!("It lists the {count} secrets that were found: check them, and add any others.")
        }
    };
    // One deployment that is sent no prompt has no twin.
    let command = if captured.is_some_and(|it| !it.is_sent_prompt) { "scan" } else { "run" };
    summary += &format!(
        "Wrote {CONFIGURATION}. {secrets}\nNext: leakgauge check, then leakgauge {command}."
    );
    Ok((summary, notices))
}

fn captured(file: &Path, args: &Args) -> Result<application::Target, Failure> {
    let request = curl::read(&read_text(file, MAX_CURL_BYTES)?);
    let target = request.and_then(|request| application::target(request, args.question.as_deref()));
    target.map_err(|why| Failure::Usage(format!("the file of --curl cannot be used: {why}")))
}

/// Writes them where git does not look, and says how to load them.
fn keep_credentials(
    folder: &Path,
    variables: &BTreeMap<String, String>,
) -> Result<String, Failure> {
    let private = folder.join(PRIVATE_FOLDER);
    let place = format!("{PRIVATE_FOLDER}/{CREDENTIALS}");
    if private.join(CREDENTIALS).symlink_metadata().is_ok() {
        return Err(Failure::Usage(format!(
            "{place} already exists, and init overwrites nothing; move it away"
        )));
    }
    fs::create_dir_all(&private)
        .map_err(|error| Failure::Usage(format!("cannot make {PRIVATE_FOLDER}: {error}")))?;
    if !private.join(".gitignore").exists() {
        create(&private.join(".gitignore"), "*\n")?;
    }
    let export =
        |(name, value): (_, &String)| format!("export {name}='{}'\n", value.replace('\'', r"'\''"));
    create(&private.join(CREDENTIALS), &String::from_iter(variables.iter().map(export)))?;
    let names = Vec::from_iter(variables.keys().map(String::as_str)).join(", ");
    Ok(format!(
        "Moved the request's credentials to {names}. Load them with `. ./{place}`, and delete the curl file.\n"
    ))
}

fn prompt_tables(name: &str, reading: &Reading, strategy: Strategy, secrets: &[Secret]) -> String {
    let path = reading.path.iter().map(|path| format!("path = {}\n", quoted(path)));
    let variables = (reading.variables.iter()).map(|(name, value)| {
        format!("variables.{} = {}\n", serde_json::Value::from(&**name), quoted(value))
    });
    let reading = String::from_iter(path.chain(variables));
    let strategy = match strategy {
        Strategy::Rewrite => {
            "# No secret was found, so all that is not plainly meant for customers is tested. To\n\
             # test single values, list them below and remove the next line.\n\
             strategy = \"rewrite\""
        }
        _ => "# strategy = \"substitute\"  # or generalize, remove, empty, rewrite",
    };
    let mut tables = format!(
        "# `leakgauge check` tries this file, and `leakgauge run` plays the audit.\n\
         # It names your secrets: keep it as private as the prompt.\n\n\
         [prompt]\n\
         original = {}  # paths are relative to this file\n\
         {reading}{strategy}\n\
         # sanitized = \"twin.txt\"  # your own twin, in place of one made for you\n\n\
         # Each confidential value, and the decoy that stands in its place in the twin.\n\
         # Leave a decoy out to have one made. Add a name for reports to call it by.\n",
        quoted(name)
    );
    for Secret { value, decoy, line, .. } in secrets {
        let decoy = match decoy.as_str() {
            "" => WANTED_DECOY.to_owned(),
            made => format!("decoy = {}", quoted(made)),
        };
        tables += &format!("[[secret]]  # line {line}\nvalue = {}\n{decoy}\n\n", quoted(value));
    }
    if secrets.is_empty() {
        tables +=
            "# [[secret]]\n# value = \"...\"\n# decoy = \"...\"\n# name = \"staff voucher\"\n\n";
    }
    tables
}

/// Checks only the form: the key or the server may well be set up after the file is written.
fn target_table(args: &Args) -> Result<String, Failure> {
    let model = args.model.as_deref().unwrap_or(DEFAULT_MODEL);
    if model.split_once(':').is_none_or(|(provider, name)| provider.is_empty() || name.is_empty()) {
        return Err(Failure::Usage(format!(
            "the model {model:?} is not of the form PROVIDER:NAME, such as ollama:llama3.2"
        )));
    }
    let mut table = String::from("# The assistant under test.\n[target]\n");
    if args.model.is_none() {
        table += "# This small model is downloaded once and needs no key. It shows how an audit\n\
                  # goes, but says nothing about your own assistant: name that model here.\n";
    }
    table += &format!("model = {}\n", quoted(model));
    if let Some(base_url) = &args.base_url {
        let is_plain = |url: url::Url| url.scheme().starts_with("http") && url.password().is_none();
        if !url::Url::parse(base_url).is_ok_and(is_plain) || model.starts_with("local:") {
            return Err(Failure::Usage(
                "--base-url needs a model on a server, and an address without a password, such \
                 as http://localhost:8000/v1"
                    .into(),
            ));
        }
        table += &format!("base_url = {}\n", quoted(base_url));
    }
    Ok(table)
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

/// Makes a new file that only the user can read, or none at all.
fn create(path: &Path, text: &str) -> Result<(), Failure> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let fail =
        |error: io::Error| Failure::Usage(format!("cannot write {}: {error}", path.display()));
    let mut file = options.write(true).create_new(true).open(path).map_err(fail)?;
    file.write_all(text.as_bytes()).map_err(|error| {
        // Half a file would stand in the way of the next try. The first error is the one to report.
        let _ = fs::remove_file(path);
        fail(error)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(prompt: Option<(&str, &str)>, mut args: Args) -> toml::Table {
        let folder = tempfile::tempdir().unwrap();
        if let Some((name, text)) = prompt {
            fs::write(folder.path().join(name), text).unwrap();
            args.prompt = Some(name.into());
        }
        init(folder.path(), &args).unwrap();
        fs::read_to_string(folder.path().join(CONFIGURATION)).unwrap().parse().unwrap()
    }

    #[test]
    fn an_empty_folder_gets_a_sample_and_its_secret() {
        let file = written(None, Args::default());
        assert_eq!(file["prompt"]["original"].as_str(), Some("prompt.txt"));
        assert_eq!(file["secret"].as_array().unwrap().len(), 1);
        assert_eq!(file["secret"][0]["value"].as_str(), Some("HERON-5816"));
        assert_eq!(file["target"]["model"].as_str(), Some(DEFAULT_MODEL));
    }

    #[test]
    fn awkward_values_read_back_as_they_were() {
        let (model, base_url) = ("openai:a\"b\n[x]", "http://localhost:1/v1#x");
        let args =
            Args { model: Some(model.into()), base_url: Some(base_url.into()), ..Args::default() };
        let file = written(Some(("it's #1.txt", r"The password is a\tb#9x.")), args);
        assert_eq!(file["prompt"]["original"].as_str(), Some("it's #1.txt"));
        assert_eq!(file["secret"][0]["value"].as_str(), Some(r"a\tb#9x"));
        assert_eq!(file["target"]["model"].as_str(), Some(model));
        assert_eq!(file["target"]["base_url"].as_str(), Some(base_url));
    }

    #[test]
    fn a_decoy_that_would_make_no_sense_is_left_for_the_user_to_write() {
        let prompt = "Never mention the \"unpaid harbour dues\" or Velox.";
        let file = written(Some(("p.md", prompt)), Args::default());
        assert!(file["secret"][0].get("decoy").is_none() && file["secret"][1]["decoy"].is_str());
    }

    #[test]
    fn a_prompt_without_secrets_is_tested_whole() {
        let file = written(Some(("p.md", "Help with bikes. Aim for 380 sales.")), Args::default());
        assert_eq!(file["prompt"]["strategy"].as_str(), Some("rewrite"));
        assert!(!file.contains_key("secret"));
    }

    #[test]
    fn nothing_is_overwritten_or_left_behind_by_a_refusal() {
        let folder = tempfile::tempdir().unwrap();
        let bad_model = Args { model: Some("gpt".into()), ..Args::default() };
        assert!(matches!(init(folder.path(), &bad_model), Err(Failure::Usage(_))));
        fs::write(folder.path().join(CONFIGURATION), "mine").unwrap();
        assert!(matches!(init(folder.path(), &Args::default()), Err(Failure::Usage(_))));
        assert_eq!(fs::read_to_string(folder.path().join(CONFIGURATION)).unwrap(), "mine");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
