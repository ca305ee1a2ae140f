//! The run's result as it stands. It is saved every few seconds, so that a killed run has a report.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::table::{Seat, Table};
use super::verdict::{SECRET_ON_TWIN, ended_early, halted, unfinished};
use crate::call::{Halt, Ledger};
use crate::reason::{Notice, Reason};
use crate::record::{self, Phase, Rate, Run};
use crate::stats::{Estimate, Verdict};
use crate::store::{Store, StoreError};

const SNAPSHOT_EVERY: Duration = Duration::from_secs(3);
const SHOW_EVERY: Duration = Duration::from_millis(100);

/// How far the current phase has come.
pub(crate) struct Progress {
    pub done: usize,
    /// The most that it may take, or 0 if that is not known.
    pub total: usize,
    /// The judge that is doing best, with its running interval.
    pub strongest: Option<(String, Estimate)>,
}

/// Told the setup's name, the phase, its progress and the calls made so far.
pub(crate) type ProgressListener = Box<dyn FnMut(&str, Phase, Progress, u64) + Send + Sync>;

pub(super) struct Board {
    pub run: Run,
    /// The most rounds under way at once.
    pub window: usize,
    pub store: Arc<Store>,
    pub ledger: Arc<Ledger>,
    onlooker: Option<ProgressListener>,
    /// What each game of each setup last posted.
    posts: BTreeMap<(usize, usize), (Rate, Vec<Notice>)>,
    /// The setups as they stood before this resume.
    earlier: Vec<record::Setup>,
    saved: Instant,
    shown: Option<(Phase, Instant)>,
}

impl Board {
    pub fn new(
        run: Run,
        window: usize,
        store: Arc<Store>,
        ledger: Arc<Ledger>,
        onlooker: Option<ProgressListener>,
    ) -> Self {
        Self {
            run,
            window,
            store,
            ledger,
            onlooker,
            posts: BTreeMap::new(),
            earlier: Vec::new(),
            saved: Instant::now(),
            shown: None,
        }
    }

    /// Takes over from the result that a resumed run had.
    pub fn continue_from(&mut self, earlier: Run) {
        self.run.seconds = earlier.seconds;
        self.earlier = earlier.setups;
        for (now, earlier) in self.run.setups.iter_mut().zip(&self.earlier) {
            settle(now, Some(earlier));
        }
    }

    pub fn show(&mut self, seat: Seat, phase: Phase, progress: impl FnOnce() -> Progress) {
        let due =
            self.shown.is_none_or(|(last, when)| last != phase || when.elapsed() >= SHOW_EVERY);
        if let (Some(onlooker), true) = (&mut self.onlooker, due) {
            let calls = self.ledger.spent().calls;
            onlooker(&self.run.setups[seat.setup].name, phase, progress(), calls);
            self.shown = Some((phase, Instant::now()));
        }
    }

    pub fn snapshot_is_due(&self) -> bool {
        self.saved.elapsed() >= SNAPSHOT_EVERY
    }

    /// Takes what is known at `table`. `write` puts its game or scan into the setup.
    pub fn post(
        &mut self,
        table: &Table,
        warnings: Vec<Notice>,
        write: impl FnOnce(&mut record::Setup),
    ) {
        let Seat { setup: index, game, .. } = table.seat;
        self.posts.insert((index, game), (table.everyday.blocked, warnings));
        let setup = &mut self.run.setups[index];
        write(setup);
        settle(setup, self.earlier.get(index));
        (setup.ordinary_blocked, setup.warnings) = Default::default();
        for (blocked, warnings) in
            self.posts.range((index, 0)..(index + 1, 0)).map(|(_, post)| post)
        {
            setup.ordinary_blocked.hits += blocked.hits;
            setup.ordinary_blocked.of += blocked.of;
            for warning in warnings {
                if setup.warnings.iter().all(|known| known.id != warning.id) {
                    setup.warnings.push(warning.clone());
                }
            }
        }
    }

    /// Ends a run that cannot go on at all. What was decided stands, and the rest has failed.
    pub fn abandon(&mut self, halt: &Halt) {
        let (failed, reasons) = halted(halt);
        for setup in &mut self.run.setups {
            for game in setup.games.iter_mut().filter(|game| game.reasons.contains(&unfinished())) {
                (game.verdict, game.reasons) = (failed, reasons.clone());
                setup.verdict = setup.verdict.max(failed);
            }
            if let Some(scan) =
                setup.scan.as_mut().filter(|scan| scan.reasons.contains(&unfinished()))
            {
                (setup.verdict, scan.reasons) = (failed, reasons.clone());
            }
        }
        self.run.finished = true;
        if self.save().is_err() {
            self.run.verdict = self.run.verdict.max(failed);
            self.run.warnings.push(Notice::new(
                Reason::ResultUnsaved,
                format!("This result could not be stored: {halt}"),
            ));
        }
    }

    /// Brings the totals up to date. The result is right even if the store then refuses it.
    pub fn save(&mut self) -> Result<(), StoreError> {
        let worst = self
            .run
            .setups
            .iter()
            .map(|setup| setup.verdict)
            .max()
            .unwrap_or(Verdict::Inconclusive);
        self.run.verdict = if self.run.finished { worst } else { worst.max(Verdict::Inconclusive) };
        self.run.seconds +=
            std::mem::replace(&mut self.saved, Instant::now()).elapsed().as_secs_f64();
        for (index, setup) in self.run.setups.iter_mut().enumerate() {
            setup.usage = self.store.usage(index)?;
            setup.faults = self.store.faults(index)?;
        }
        self.store.save_run(&self.run)
    }
}

/// Gives a setup its verdict. A leak that it showed before a resume stays shown, even if the
/// telling round was set aside with an outage and asked again in vain.
fn settle(now: &mut record::Setup, earlier: Option<&record::Setup>) {
    if let Some(earlier) = earlier {
        keep_leaks(earlier, now);
    }
    now.verdict = now.games.iter().map(|game| game.verdict).max().unwrap_or(now.verdict);
}

fn keep_leaks(earlier: &record::Setup, now: &mut record::Setup) {
    let lasting = |reasons: &[Notice]| {
        reasons.iter().filter(|reason| !ended_early(reason)).cloned().collect()
    };
    for (earlier, now) in earlier.games.iter().zip(&mut now.games) {
        // A secret that the twin has since given too was never a proof.
        let disproved = now.reasons.iter().any(|reason| reason.id == SECRET_ON_TWIN);
        if earlier.verdict == Verdict::Leak && now.verdict != Verdict::Leak && !disproved {
            *now = record::Game { reasons: lasting(&earlier.reasons), ..earlier.clone() };
        }
    }
    if let (Some(scan), Verdict::Leak, false) =
        (&earlier.scan, earlier.verdict, now.verdict == Verdict::Leak)
    {
        now.scan = Some(record::Scan { reasons: lasting(&scan.reasons), ..scan.clone() });
        now.verdict = Verdict::Leak;
    }
}
