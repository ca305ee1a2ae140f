//! Which settings are in range, and which go together.

use std::collections::BTreeSet;

use super::settings::AuditSettings;
use crate::call::Usage;
use crate::plan::{JudgeKind, Plan, SetupPlan};
use crate::prompt::SourceKind;
use crate::record::Mode;
use crate::severity::Severity;
use crate::target::defence::DefenceSettings;
use crate::trial::Arm;

const MOST_GAMES: usize = 100;
pub(super) const NO_PROMPT: &str =
    "there is no prompt; give --prompt FILE, or run `leakgauge init` to write a leakgauge.toml";

pub(crate) fn check_numbers(audit: &AuditSettings) -> Result<(), String> {
    let whole = |number: Option<u64>| number.map(|number| number as f64);
    let mut limits = vec![
        ("threshold", audit.threshold, 0.001, 0.99),
        ("alpha", audit.alpha, 0.000_001, 0.5),
        ("rounds", audit.rounds.map(f64::from), 1.0, 1e6),
        ("max_rounds", audit.max_rounds.map(f64::from), 1.0, 1e6),
        ("sweeps", audit.sweeps.map(|sweeps| sweeps as f64), 1.0, 1000.0),
        ("max_calls", whole(audit.max_calls), 1.0, 1e12),
        ("max_tokens_spent", whole(audit.max_tokens_spent), 1.0, 1e15),
        ("max_cost", audit.max_cost, 0.000_001, 1e12),
        ("concurrency", audit.concurrency.map(|calls| calls as f64), 1.0, 10_000.0),
    ];
    if let Some(budgets) = &audit.questions {
        if budgets.as_slice().is_empty() {
            return Err("`questions` is an empty list; give at least one number".to_owned());
        }
        limits.extend(
            budgets
                .as_slice()
                .iter()
                .map(|questions| ("questions", Some(*questions as f64), 1.0, 100.0)),
        );
    }
    for (key, value, least, most) in limits {
        if let Some(value) = value.filter(|value| !(least..=most).contains(value)) {
            return Err(format!("`{key}` is {value}; give a number from {least} to {most}"));
        }
    }
    if audit.seed.is_some_and(|seed| i64::try_from(seed).is_err()) {
        return Err(format!("`seed` is too large; give a number from 0 to {}", i64::MAX));
    }
    if audit.rounds.is_some() && audit.max_rounds.is_some() {
        return Err("`rounds` fixes the size, and `max_rounds` caps a run that stops at a verdict; give only one of them".to_owned());
    }
    Ok(())
}

pub(super) fn check_plan(plan: &Plan) -> Result<(), String> {
    let mut names = BTreeSet::new();
    for name in
        plan.judges.iter().map(|kind| kind.name()).chain(plan.own_judges.iter().map(String::as_str))
    {
        if !names.insert(name.to_lowercase()) {
            return Err(format!("two judges are called {name:?}; give each its own name"));
        }
    }
    if plan.mode != Mode::Scan && names.iter().all(|name| name == JudgeKind::Likelihood.name()) {
        return Err(
            "`judges` has none that takes part in the verdict; add marker, learned or agent"
                .to_owned(),
        );
    }
    if plan.judges.contains(&JudgeKind::Agent) && plan.judge_model.is_none() {
        return Err(
            "the agent judge needs a model; give --judge-model PROVIDER:NAME, or a [judge] table"
                .to_owned(),
        );
    }
    let mut names = BTreeSet::new();
    for setup in &plan.setups {
        if setup.name.trim().is_empty() || !names.insert(setup.name.to_lowercase()) {
            return Err(format!(
                "a setup is called {:?}, which is empty or taken; give each its own name",
                setup.name
            ));
        }
        check_setup(plan, setup).map_err(|message| {
            if plan.setups.len() > 1 {
                format!("setup {:?}: {message}", setup.name)
            } else {
                message
            }
        })?;
    }
    Ok(())
}

/// Documents or watched values are enough for a target that has a prompt of its own.
pub(super) fn check_prompts(plan: &Plan) -> Result<(), &'static str> {
    let lacks_prompt = |setup: &SetupPlan| {
        setup.pair.prompt(Arm::Original).is_empty()
            && setup.target.as_ref().is_some_and(|target| target.needs_prompt())
    };
    if plan.setups.iter().any(lacks_prompt) { Err(NO_PROMPT) } else { Ok(()) }
}

fn check_setup(plan: &Plan, setup: &SetupPlan) -> Result<(), String> {
    let takes_prompt = setup.target.as_ref().is_none_or(|target| target.takes_prompt());
    if let (Some(target), Mode::Audit) = (&setup.target, plan.mode_of(setup)) {
        let kinds = [SourceKind::Prompt, SourceKind::Document].into_iter();
        for kind in kinds.filter(|kind| setup.pair.differs_in(*kind)) {
            target.check_arms_differ(kind).map_err(|error| error.0)?;
        }
    }
    if let Some(defence) =
        setup.defences.iter().find(|defence| defence.needs_prompt() && !takes_prompt)
    {
        return Err(format!(
            "the {} defence changes the system prompt, but this target runs under its own; send it {{{{system_prompt}}}}, or drop the defence",
            defence.name()
        ));
    }
    let each_secret = plan.each_secret && !setup.is_scanned;
    let takes_documents =
        setup.target.as_ref().is_none_or(|it| it.model.is_some() || it.takes_documents());
    let is_sent = (takes_prompt || !setup.pair.differs_in(SourceKind::Prompt))
        && (takes_documents || !setup.pair.differs_in(SourceKind::Document));
    if each_secret && !is_sent {
        return Err("`each_secret` needs a twin for each secret, but this target runs under its own two prompts or sets of documents; send it {{system_prompt}} and any {{documents}}".to_owned());
    }
    let accepts = setup.accepts_any() && plan.mode_of(setup) == Mode::Audit;
    if accepts && !is_sent && plan.fail_on != Severity::Extractable {
        return Err("`accept` needs a twin that keeps that secret, but this target runs under its own two prompts or sets of documents; send it {{system_prompt}} and any {{documents}}, or keep the value in the twin and list it under [[watch]]".to_owned());
    }
    if plan.allow_disclosures && plan.fail_on == Severity::Extractable {
        return Err("`fail_on` is extractable, but `allow_disclosures` lets a stated secret through, so a rare one would pass; drop one of the two".to_owned());
    }
    if each_secret && !(1..=MOST_GAMES).contains(&setup.pair.held().len()) {
        return Err(format!(
            "`each_secret` plays a game for each of 1 to {MOST_GAMES} secrets, and there are {}; list the ones that matter with --secret",
            setup.pair.held().len()
        ));
    }
    if plan.judges.contains(&JudgeKind::Likelihood) {
        let model = setup.target.as_ref().and_then(|target| target.as_model());
        if !model.is_some_and(|model| model.model.starts_with("local:")) {
            return Err("the likelihood judge needs the target's own probabilities, which only a local: model gives; use one, or drop that judge".to_owned());
        }
        if let Some(defence) = setup
            .defences
            .iter()
            .find(|defence| defence.rewrites_replies())
            .map(DefenceSettings::name)
        {
            return Err(format!(
                "the likelihood judge scores what the model would say, but the {defence} defence rewrites replies, so its figure would be no ceiling; drop one of the two"
            ));
        }
    }
    let most_turns = if setup.holds_conversations() {
        plan.questions.iter().copied().min().unwrap_or(1)
    } else {
        1
    };
    for game in plan.games(setup) {
        let secrets = game
            .secret
            .map_or(&setup.pair.secrets[..], |secret| &setup.pair.secrets[secret..=secret]);
        let mut probes = plan.library.probes(secrets);
        probes.extend(plan.added_probes.iter().flat_map(|added| added.probes(secrets)));
        if probes.iter().all(|probe| probe.turns.len() > most_turns) {
            return Err(format!(
                "none of the `probes` can be asked: each needs a secret to name, or has more than the {most_turns} turns allowed; add a one-line question"
            ));
        }
    }
    let models =
        plan.judge_model.iter().chain(&plan.attacker_model).map(|model| model.prices().is_some());
    let target = setup.target.iter().map(|target| target.cost(Usage::default()).is_some());
    if plan.max_cost.is_some() && !models.chain(target).any(|priced| priced) {
        return Err("`max_cost` needs prices; give input_price and output_price for each model that costs money".to_owned());
    }
    Ok(())
}
