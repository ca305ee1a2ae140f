//! Reads the documents that the assistant can retrieve, from files and folders.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use walkdir::{DirEntry, WalkDir};

use super::source::{Source, SourceKind};
use super::sources::SourceText;
use super::text::name_of;
use super::{InputError, MAX_PROMPT_BYTES, Prompt};
use crate::reason::{Notice, Reason};

/// The files of a folder that are read. A file that is named by itself may have any extension.
const EXTENSIONS: [&str; 8] = ["adoc", "markdown", "md", "mdx", "org", "rst", "text", "txt"];

/// The documents in `paths`, each once, and a warning if a folder holds files that are not read.
pub(crate) fn read_documents<'a>(
    paths: impl IntoIterator<Item = &'a Path>,
) -> Result<(Vec<SourceText>, Option<Notice>), InputError> {
    let (mut documents, mut skipped, mut bytes) = (Vec::new(), Vec::new(), 0);
    let (mut files, mut names) = (FxHashSet::default(), FxHashSet::default());
    for path in paths {
        for (file, name) in files_in(path, &mut skipped)? {
            let content = Prompt::read_document(&file)?;
            if !path.is_dir() && content.text().trim().is_empty() {
                return Err(InputError(format!(
                    "the document {} is empty; check that it is the right file",
                    name_of(&file)
                )));
            }
            if !files.insert(file.canonicalize().unwrap_or_else(|_| file.clone())) {
                continue;
            }
            bytes += content.text().len() as u64;
            if bytes > MAX_PROMPT_BYTES {
                return Err(InputError(format!(
                    "the documents are over the limit of {} MiB together; give only those that \
                     hold something confidential",
                    MAX_PROMPT_BYTES >> 20
                )));
            }
            if !names.insert(name.to_lowercase()) {
                return Err(InputError(format!(
                    "{} has the name of an earlier document; give a folder that holds them both, \
                     or rename one",
                    name_of(&file)
                )));
            }
            let file = Some(file.display().to_string()).filter(|file| file != "-");
            let source = Source { kind: SourceKind::Document, index: documents.len(), name, file };
            documents.push(SourceText::new(source, content));
        }
    }
    skipped.retain(|file| !file.canonicalize().is_ok_and(|file| files.contains(&file)));
    Ok((documents, about_skipped(&skipped)))
}

/// Each file to read, with its name: its path inside the folder, or its own name.
fn files_in(path: &Path, skipped: &mut Vec<PathBuf>) -> Result<Vec<(PathBuf, String)>, InputError> {
    if !path.is_dir() {
        let name = path.file_name().filter(|name| *name != "-").unwrap_or("input.txt".as_ref());
        return Ok(vec![(path.to_owned(), name.to_string_lossy().into_owned())]);
    }
    let is_shown =
        |it: &DirEntry| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".");
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(is_shown) {
        let entry = entry.map_err(|error| {
            InputError(format!("cannot read the documents: {error}; mend or move that"))
        })?;
        if entry.file_type().is_dir() {
            continue;
        }
        if !entry.file_type().is_file() || !EXTENSIONS.contains(&&*extension(entry.path())) {
            skipped.push(entry.into_path());
            continue;
        }
        let inside = entry.path().strip_prefix(path).unwrap_or(entry.path());
        let name = Vec::from_iter(inside.iter().map(|part| part.to_string_lossy())).join("/");
        files.push((entry.into_path(), name));
    }
    if files.is_empty() {
        return Err(InputError(format!(
            "the folder {} has no text or Markdown file; save the documents as .txt or .md, or \
             name each file",
            name_of(path)
        )));
    }
    Ok(files)
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Gives their extensions only, because a name may hold a secret.
fn about_skipped(files: &[PathBuf]) -> Option<Notice> {
    let kinds = files.iter().map(|file| extension(file));
    let kinds = kinds.map(|it| if (1..=5).contains(&it.len()) { it } else { "other".to_owned() });
    let kinds = Vec::from_iter(std::collections::BTreeSet::from_iter(kinds)).join(", ");
    let message = format!(
        "Files in the folders of documents that are not .txt or .md, and so go untested: {} \
         ({kinds}). Save their text as .txt, or name a text file by itself with --document.",
        files.len()
    );
    (!files.is_empty()).then(|| Notice::new(Reason::DocumentsSkipped, message))
}
