//! Starts or resumes a run in its folder, for the command line and the library alike.

mod games;
pub(crate) mod older_protocol;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

pub(crate) use games::PlayOptions;

use crate::error::Error;
use crate::plan::{PROTOCOL, Plan};
use crate::play::participants::{CustomParts, Participants};
use crate::reason::{Notice, Reason};
use crate::record::Run;
use crate::report::{self, Format, Quotes};
use crate::stats::Verdict;
use crate::store::{Archive, Store};

/// The report that every run leaves in its folder.
pub(crate) const REPORT_FILE: &str = "report.html";

pub(crate) struct Runner {
    pub plan: Plan,
    store: Arc<Store>,
}

impl Runner {
    pub fn create(plan: Plan, folder: &Path) -> Result<Self, Error> {
        let store = Store::create(folder, &stored(&plan)?)?;
        Ok(Self { plan, store: Arc::new(store) })
    }

    pub fn resume(folder: &Path) -> Result<Self, Error> {
        let store = Store::resume(folder)?;
        let damaged = |error| {
            Error::usage(format!(
                "the plan stored in {} cannot be read ({error}); `leakgauge report` still shows what the run found",
                folder.display()
            ))
        };
        Ok(Self {
            plan: serde_json::from_str(&store.plan()?).map_err(damaged)?,
            store: Arc::new(store),
        })
    }

    /// The result of a run that has its verdict.
    pub fn settled(&self) -> Option<Run> {
        let run = Archive::open(self.store.folder()).and_then(|archive| archive.run()).ok()?;
        run.is_settled().then_some(run)
    }

    /// Stores a plan whose caps were raised, and opens it.
    pub fn reopen(&self, custom: CustomParts) -> Result<Participants, Error> {
        if self.plan.protocol > PROTOCOL {
            return Err(Error::usage(
                "this run was started by a later version of leakgauge, which plays by other rules; upgrade to resume it",
            ));
        }
        let participants = Participants::open(&self.plan, custom)?;
        self.store.save_plan(&stored(&self.plan)?)?;
        Ok(participants)
    }

    pub fn write_page(&self, quotes: Quotes) -> Result<(), Error> {
        let folder = self.store.folder();
        write_report(&Archive::open(folder)?, Format::Html, quotes, &folder.join(REPORT_FILE))
    }

    pub async fn play(
        self,
        participants: Participants,
        options: PlayOptions,
        quotes: Quotes,
        interrupt: impl Future<Output = ()>,
    ) -> Result<Run, Error> {
        let mut run =
            games::play(&self.plan, participants, self.store.clone(), options, interrupt).await?;
        self.add_page(&mut run, quotes);
        // Cancelled trials let go of the store only when the runtime has dropped them.
        tokio::task::yield_now().await;
        Ok(run)
    }

    /// Stores a result that needed no calls, with its page. A leak stands even if that fails.
    pub fn keep(plan: Plan, folder: &Path, mut run: Run, quotes: Quotes) -> Run {
        let save = |runner: Self| Ok(runner.store.save_run(&run).map(|()| runner)?);
        match Self::create(plan, folder).and_then(save) {
            Ok(runner) => runner.add_page(&mut run, quotes),
            Err(error) => {
                run.verdict = run.verdict.max(Verdict::Failed);
                let message = format!("This result could not be stored: {error}");
                run.warnings.push(Notice::new(Reason::ResultUnsaved, message));
            }
        }
        run
    }

    fn add_page(&self, run: &mut Run, quotes: Quotes) {
        // The verdict stands, and is stored, even if there is no room left for its page.
        if let Err(error) = self.write_page(quotes) {
            run.warnings.push(Notice::new(
                Reason::ReportUnwritten,
                format!(
                    "{}. Try again with `leakgauge report`.",
                    error.to_string().trim_end_matches('.')
                ),
            ));
        }
    }
}

fn stored(plan: &Plan) -> Result<String, Error> {
    serde_json::to_string(plan)
        .map_err(|error| Error::usage(format!("the settings cannot be stored: {error}")))
}

/// Renders a stored run.
pub(crate) fn render(
    archive: &Archive,
    format: Format,
    quotes: Quotes,
    out: &mut dyn Write,
) -> io::Result<()> {
    let run = archive.run().map_err(io::Error::other)?;
    archive
        .with_trials(|trials| report::write(format, &run, trials, quotes, out))
        .map_err(io::Error::other)?
}

pub(crate) fn write_report(
    archive: &Archive,
    format: Format,
    quotes: Quotes,
    path: &Path,
) -> Result<(), Error> {
    let write = || {
        let mut options = File::options();
        #[cfg(unix)]
        if quotes == Quotes::Shown && matches!(format, Format::Html | Format::Csv) {
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        let file = options.write(true).create(true).truncate(true).open(path)?;
        let mut out: Box<dyn Write> = match format {
            Format::Text => Box::new(anstream::StripStream::new(file)),
            _ => Box::new(BufWriter::new(file)),
        };
        render(archive, format, quotes, &mut out)?;
        out.flush()
    };
    write().map_err(|error| Error::failed(format!("cannot write {}: {error}", path.display())))
}
