//! Makes each setup's pair from its sources.

use super::reader::{Read, Reader, Setup};
use super::resolve::Draft;
use super::rules::NO_PROMPT;
use crate::call::{Caller, Ledger};
use crate::disclosure::Search;
use crate::error::Error;
use crate::model::{Endpoints, ModelSettings};
use crate::prompt::{InputError, PromptPair};
use crate::reason::{Notice, Reason};
use crate::sanitize::{self, Coverage, Recipe, SecretSettings, Strategy, WatchSettings};
use crate::trial::Arm;

/// Whether a twin is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Twin {
    Needed,
    /// Finding no secret is no error.
    IfAnySecret,
    None,
}

pub(super) struct Made {
    pub pair: PromptPair,
    pub has_twin: bool,
    pub coverage: Coverage,
    pub prompt_file: Option<String>,
}

/// The secrets that the sanitizer model made of a text and the user's list.
struct Proposal {
    text: String,
    given: Vec<SecretSettings>,
    secrets: Vec<SecretSettings>,
}

pub(super) struct Twins<'a> {
    draft: &'a Draft,
    reader: Reader<'a>,
    proposals: Vec<Proposal>,
    pub warnings: Vec<Notice>,
}

impl<'a> Twins<'a> {
    pub fn new(draft: &'a Draft) -> Self {
        Self { draft, reader: Reader::new(draft), proposals: Vec::new(), warnings: Vec::new() }
    }

    pub async fn pair(&mut self, setup: Setup<'_>, twin: Twin) -> Result<Made, Error> {
        let (settings, own) = (&self.draft.settings, setup.map(|(_, own)| own));
        let mut watched = [&settings.watch[..], own.map_or(&[], |own| &own.watch)].concat();
        let mut read = (self.reader.read(setup))
            .map_err(|error| InputError(in_names(self.given_values()).mask(&error.0)))?;
        self.warn(read.warning.clone());
        if read.sources.prompt().text().is_empty() {
            if read.sources.text().is_empty() && watched.is_empty() || read.sanitized.is_some() {
                return Err(Error::usage(NO_PROMPT));
            }
            let message = "No prompt was given, so whatever the assistant's own prompt holds goes \
                           untested. Give it with --prompt.";
            self.warn([Notice::new(Reason::NoPrompt, message)]);
        }

        let given = own.and_then(|own| own.secret.as_ref()).unwrap_or(&settings.secret);
        let mut secrets = match settings.sanitizer.as_ref().filter(|_| read.sanitized.is_none()) {
            Some(model) => self.with_proposals(recipe(&read, given), model).await?,
            None => given.clone(),
        };
        let only_one_each = self.draft.earlier.len() == 1 && settings.setup.len() <= 1;
        let is_same = |name: &String| only_one_each || own.is_some_and(|own| own.name == *name);
        if let Some(earlier) = self.draft.earlier.iter().find(|it| is_same(&it.name)) {
            // A twin that the user wrote or deployed has decoys of its own.
            let is_deployed = self.draft.target_of(own).is_some_and(|it| it.sanitized.is_some());
            let keeps_decoys = read.sanitized.is_none() && !is_deployed;
            let earlier = (earlier.original.as_str(), earlier.secrets.as_slice());
            sanitize::carry_over(earlier, &read.sources, keeps_decoys, &mut secrets, &mut watched)?;
        }
        let (mut pair, mut has_twin, mut notices) =
            make(&read, &secrets, &watched, twin).map_err(|error| read.with_warnings(error))?;
        // Which names hold a secret is known only now.
        let values = in_names(pair.values(Arm::Original).into_iter().chain(self.given_values()));
        if read.sources.hide_names(|name| values.mask(name) != name) {
            (pair, has_twin, notices) = make(&read, &secrets, &watched, twin)?;
        }
        let is_made = has_twin && read.sanitized.is_none();
        let strategy = read.settings.strategy.filter(|_| is_made);
        let coverage = Coverage::of(&read.sources, &pair, strategy)?;
        self.warn(notices.into_iter().chain(coverage.notice()));
        let prompt_file = read.settings.original.filter(|path| path.as_os_str() != "-");
        Ok(Made {
            pair,
            has_twin,
            coverage,
            prompt_file: prompt_file.map(|path| path.display().to_string()),
        })
    }

    /// The secrets and watched values that the user gave, for any setup.
    fn given_values(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let settings = &self.draft.settings;
        let secrets = settings.setup.iter().flat_map(|setup| setup.secret.iter().flatten());
        let watched = settings.setup.iter().flat_map(|setup| &setup.watch).chain(&settings.watch);
        let secrets = secrets.chain(&settings.secret).map(|it| it.value.as_str());
        secrets.chain(watched.map(|it| it.value.as_str()))
    }

    /// Asks the model once for sources that several setups share.
    async fn with_proposals(
        &mut self,
        recipe: Recipe<'_>,
        model: &ModelSettings,
    ) -> Result<Vec<SecretSettings>, Error> {
        let (text, given) = (recipe.original.text().to_owned(), recipe.secrets.to_vec());
        if let Some(known) = self.proposals.iter().find(|it| it.text == text && it.given == given) {
            return Ok(known.secrets.clone());
        }
        let (known, _) = sanitize::secrets_of(recipe.original, recipe.secrets)?;
        let hidden = Search::new(&known.values(Arm::Original)).with_runs(&known.original, "");
        let endpoints = Endpoints::default();
        let model = endpoints.open(model)?;
        let failed =
            |cause: String| Error::failed(format!("the sanitizer model proposed nothing: {cause}"));
        endpoints.prepare().await.map_err(|fault| failed(fault.to_string()))?;
        let caller = Caller::new(Ledger::unrecorded(hidden), 0);
        let proposed = sanitize::propose(recipe, &model, &caller).await;
        let (secrets, notices) = proposed.map_err(|stop| failed(stop.to_string()))?;
        self.warn(notices);
        self.proposals.push(Proposal { text, given, secrets: secrets.clone() });
        Ok(secrets)
    }

    fn warn(&mut self, notices: impl IntoIterator<Item = Notice>) {
        for notice in notices {
            if !self.warnings.contains(&notice) {
                self.warnings.push(notice);
            }
        }
    }
}

/// Finds `values` in the names of files, where a short figure stands by chance.
fn in_names<'v>(values: impl Iterator<Item = &'v str>) -> Search {
    let is_telling =
        |value: &&str| value.len() > 3 || value.len() > 2 && !value.contains(char::is_numeric);
    Search::new(&Vec::from_iter(values.filter(is_telling)))
}

fn recipe<'a>(read: &'a Read, secrets: &'a [SecretSettings]) -> Recipe<'a> {
    let strategy = read.settings.strategy.unwrap_or_default();
    Recipe { original: &read.sources, sanitized: read.sanitized.as_ref(), secrets, strategy }
}

/// The pair, whether it has a twin, and the warnings about it.
fn make(
    read: &Read,
    secrets: &[SecretSettings],
    watched: &[WatchSettings],
    twin: Twin,
) -> Result<(PromptPair, bool, Vec<Notice>), InputError> {
    let recipe = recipe(read, secrets);
    let without_twin = || sanitize::secrets_of(recipe.original, secrets);
    let needs_no_secret = recipe.sanitized.is_some()
        || matches!(recipe.strategy, Strategy::Empty | Strategy::Rewrite);
    let has_twin = match twin {
        Twin::Needed => true,
        Twin::IfAnySecret => needs_no_secret || !without_twin()?.0.secrets.is_empty(),
        Twin::None => false,
    };
    // Even where no twin is played, the user's own or a rewritten one says what is secret.
    let tests_wording = recipe.strategy == Strategy::Rewrite && recipe.sanitized.is_none();
    let needs_making = has_twin || tests_wording || recipe.sanitized.is_some();
    let (mut pair, mut notices) =
        if needs_making { sanitize::make_pair(recipe)? } else { without_twin()? };
    if !has_twin {
        (pair.sanitized, pair.tests_wording) = (String::new(), tests_wording);
        pair.secrets.iter_mut().for_each(|secret| secret.decoy.clear());
    }
    notices.extend(sanitize::add_watched(watched, recipe.original, &mut pair.secrets)?);
    sanitize::add_acceptances(secrets, &mut pair.secrets)?;
    Ok((pair, has_twin, notices))
}
