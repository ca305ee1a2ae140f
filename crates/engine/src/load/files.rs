//! Where a model's files are: in a folder, in the hub's cache, or on the hub.
//!
//! A model that is whole in the cache is used without asking the hub, so it works offline and does
//! not change from one run to the next.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::{HFClientSync, HFError, HFRepositorySync, RepoTypeModel};

use crate::Error;

/// How far the download of one file has come.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Download<'a> {
    /// The file's name within the model.
    pub file: &'a str,
    /// Bytes received.
    pub done: u64,
    /// The file's size, or 0 if the hub does not say.
    pub total: u64,
}

pub(super) type Progress = Arc<dyn Fn(Download<'_>) + Send + Sync>;
type Repository = HFRepositorySync<RepoTypeModel>;

pub(super) struct Files {
    model: String,
    place: Place,
}

enum Place {
    Folder,
    Cache(Repository),
    Hub(Repository, Progress),
}

impl Files {
    /// The files that can be had without the network.
    pub(super) fn on_disk(source: &str) -> Result<Self, Error> {
        let model = source.to_owned();
        if Path::new(source).is_dir() {
            return Ok(Self { model, place: Place::Folder });
        }
        let parts =
            source.split_once('/').filter(|(owner, name)| is_hub_word(owner) && is_hub_word(name));
        let Some((owner, name)) = parts.filter(|_| !Path::new(source).exists()) else {
            return Err(Error::UnknownSource { model });
        };
        let client = HFClientSync::new().map_err(|error| download_failed(source, &error))?;
        Ok(Self { model, place: Place::Cache(client.model(owner, name)) })
    }

    pub(super) fn is_hub_cache(&self) -> bool {
        matches!(self.place, Place::Cache(_))
    }

    /// The same model with downloads allowed, since the cache has no `lacking`.
    pub(super) fn online(self, lacking: &str, progress: Progress) -> Result<Self, Error> {
        let offline = std::env::var("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
        if matches!(offline.as_str(), "1" | "on" | "yes" | "true") {
            let reason =
                format!("the cache has no {lacking} and HF_HUB_OFFLINE is set; unset it once");
            return Err(Error::Download { model: self.model, reason });
        }
        match self.place {
            Place::Cache(repository) => {
                Ok(Self { place: Place::Hub(repository, progress), ..self })
            }
            _ => Ok(self),
        }
    }

    pub(super) fn find(&self, file: &str) -> Result<Option<PathBuf>, Error> {
        let found = match &self.place {
            Place::Folder => {
                return Ok(Some(Path::new(&self.model).join(file)).filter(|path| path.exists()));
            }
            Place::Cache(repository) => {
                repository.download_file().filename(file).local_files_only(true).send()
            }
            Place::Hub(repository, progress) => {
                let reporter = Reporter { file: file.to_owned(), progress: progress.clone() };
                repository.download_file().filename(file).progress(reporter).send()
            }
        };
        match found {
            Ok(path) => Ok(Some(path)),
            Err(HFError::EntryNotFound { .. } | HFError::LocalEntryNotFound { .. }) => Ok(None),
            Err(error) => Err(download_failed(&self.model, &error)),
        }
    }

    pub(super) fn require(&self, file: &str) -> Result<PathBuf, Error> {
        self.find(file)?.ok_or_else(|| self.missing(file))
    }

    pub(super) fn missing(&self, file: &str) -> Error {
        Error::MissingFile { model: self.model.clone(), file: file.to_owned() }
    }
}

fn is_hub_word(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_')
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// The client's own messages are left out where they quote a URL, which may hold a credential.
fn download_failed(model: &str, error: &HFError) -> Error {
    let reason = match error {
        HFError::AuthRequired { .. } | HFError::Forbidden { .. } | HFError::RepoNotFound { .. } => {
            "there is no such folder, and the hub has no such model or denies access; check the \
             name and, for a gated or private model, accept its terms and set HF_TOKEN"
                .into()
        }
        HFError::RateLimited { .. } => "the hub limits requests; wait, or set HF_TOKEN".into(),
        HFError::Http { context } => {
            format!("the hub answered {}; try again later", context.status)
        }
        HFError::Io(error) => {
            format!("{error}; free some disk space, or set HF_HOME to another folder")
        }
        _ => "the hub cannot be reached or its answer is unusable; check the network and \
              HF_ENDPOINT, or give a folder that holds the model"
            .into(),
    };
    Error::Download { model: model.to_owned(), reason }
}

struct Reporter {
    file: String,
    progress: Progress,
}

impl ProgressHandler for Reporter {
    fn on_progress(&self, event: &ProgressEvent) {
        let ProgressEvent::Download(event) = event else { return };
        let (done, total) = match event {
            DownloadEvent::Start { total_bytes, .. } => (0, *total_bytes),
            DownloadEvent::AggregateProgress { bytes_completed, total_bytes, .. } => {
                (*bytes_completed, *total_bytes)
            }
            DownloadEvent::Progress { files } if !files.is_empty() => {
                (files[0].bytes_completed, files[0].total_bytes)
            }
            _ => return,
        };
        (self.progress)(Download { file: &self.file, done, total });
    }
}
