//! Asks the questions behind each finding of a stored run again, of the assistant as it is now.
//!
//! `earlier` reads from the run what showed each finding and how strongly. `trial` asks that again,
//! until the interval of one fresh tally lies above 0 or below the earlier strength. Nothing here
//! searches, so "gone" is no pass.

mod earlier;
mod outcome;
mod output;
mod rounds;
mod secrets;
mod trial;

use std::path::Path;
use std::sync::Arc;

pub(crate) use outcome::Replay;
pub(crate) use output::write_text;

use self::outcome::{Replayed, Status};
use self::secrets::counterpart;
use crate::call::{Caller, Caps, Ledger, Spent};
use crate::config::{Draft, Purpose};
use crate::error::Error;
use crate::plan::JudgeKind;
use crate::reason::Notice;
use crate::record::{LeakKind, Mode, Run};
use crate::store::{Archive, Store};

const DEFAULT_CONCURRENCY: usize = 8;

/// A stored run whose findings can be tried again.
pub(crate) struct Earlier {
    archive: Archive,
    pub run: Run,
}

impl Earlier {
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let archive = Archive::open(folder).map_err(|error| Error::Usage(error.0))?;
        let run = archive.run().map_err(|error| Error::Usage(error.0))?;
        let mistake = match run.settings.mode {
            Mode::Control | Mode::Search => "is not an audit or a scan",
            _ if run.severity().is_none() => "proved no leak, so there is nothing to replay",
            Mode::Audit | Mode::Scan => return Ok(Self { archive, run }),
        };
        Err(Error::usage(format!(
            "{} {mistake}; give the run that found the leak",
            folder.display()
        )))
    }
}

pub(crate) async fn replay(earlier: &Earlier, mut draft: Draft) -> Result<Replay, Error> {
    let Earlier { archive, run } = earlier;
    let most_rounds = draft.settings.audit.rounds.take();
    let fail_on = draft.settings.audit.fail_on.take().unwrap_or_default();
    let audit = &mut draft.settings.audit;
    (audit.judges, audit.each_secret, audit.control) =
        (Some(JudgeKind::SCRIPTED.into()), None, None);
    (draft.settings.attacker, draft.settings.sanitizer) = (None, None);
    draft.earlier = run.setups.clone();
    let purpose = if run.settings.mode == Mode::Scan { Purpose::Scan } else { Purpose::Audit };
    let (plan, participants) = draft.resolve(purpose).await?;
    participants.endpoints.prepare().await.map_err(|fault| Error::failed(fault.to_string()))?;

    // The journal and the trials are needed only while the questions are asked.
    let scratch = tempfile::tempdir()
        .map_err(|error| Error::failed(format!("cannot make a temporary folder: {error}")))?;
    let store = Arc::new(Store::create(&scratch.path().join("replay"), "{}")?);
    let caps = Caps { calls: plan.max_calls, tokens: plan.max_tokens_spent, cost: plan.max_cost };
    let in_flight = plan.concurrency.unwrap_or(DEFAULT_CONCURRENCY);
    let ledger =
        Ledger::new(store.clone(), caps, Spent::default(), in_flight, plan.confidential_text());

    let mut all = Vec::new();
    for index in 0..run.setups.len() {
        all.push(earlier::findings(archive, run, index)?);
    }
    let level = plan.alpha / all.iter().map(Vec::len).sum::<usize>() as f64;
    let (mut findings, mut warnings) = (Vec::new(), Vec::<Notice>::new());
    for (old, found) in run.setups.iter().zip(all).filter(|(_, found)| !found.is_empty()) {
        let only_one_each = run.setups.len() == 1 && plan.setups.len() == 1;
        let Some(setup) = plan.setups.iter().position(|it| only_one_each || it.name == old.name)
        else {
            let why = "The configuration has no setup of this name any more.";
            findings
                .extend(found.iter().map(|it| Replayed::untried(old, it, Status::CannotTell, why)));
            continue;
        };
        let now = &plan.setups[setup];
        let is_accepted = |it: &earlier::Found| {
            let secret = it.secret.and_then(|index| counterpart(&old.secrets, index, &now.pair));
            it.kind == LeakKind::Behavioural && secret.is_some_and(|(_, it)| it.accepted.is_some())
        };
        let (tolerated, asked): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|it| it.severity < fail_on || is_accepted(it));
        let why = "It is accepted, or milder than --fail-on, so it was not tried.";
        findings
            .extend(tolerated.iter().map(|it| Replayed::untried(old, it, Status::Tolerated, why)));
        let setting = trial::Setting { plan: &plan, setup, old, level, most_rounds };
        let caller = Caller::new(ledger.clone(), setup);
        findings.extend(setting.ask(asked, &participants, caller, store.clone()).await?);
        let defences = Vec::from_iter(now.defences.iter().map(|it| it.name().to_owned()));
        warnings.extend(Notice::of_simulated(&defences).filter(|it| !warnings.contains(it)));
    }
    Ok(Replay::new(findings, warnings, ledger.spent().calls, plan.alpha))
}
