//! Files that readers and crashes see whole or not at all.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::error::{AtPath, Code, Result};

/// Durably replaces `path`, or what it links to, keeping its mode and owner. Missing folders are made.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let (draft, target) = replacement(path, bytes)?;
    publish(draft, &target)
}

/// All of [`write`] but its last step: the draft, and the path to [`publish`] it at.
pub fn replacement(path: &Path, bytes: &[u8]) -> Result<(NamedTempFile, PathBuf)> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mut draft = draft(&target)?;
    if let Ok(old) = fs::metadata(&target) {
        // Only root may give a file away; for anyone else it stays theirs.
        let _ = std::os::unix::fs::fchown(draft.as_file(), Some(old.uid()), Some(old.gid()));
        draft.as_file().set_permissions(old.permissions()).at(path)?;
    }
    draft.write_all(bytes).and_then(|()| draft.as_file().sync_data()).at(path)?;
    Ok((draft, target))
}

/// A temporary file beside `path`, which vanishes unless it is given to [`publish`].
pub fn draft(path: &Path) -> Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder).at(folder)?;
    tempfile::Builder::new().prefix(".lathe-").permissions(Permissions::from_mode(0o666)).tempfile_in(folder).at(path)
}

pub fn publish(draft: NamedTempFile, path: &Path) -> Result<()> {
    draft.persist(path).map(drop).map_err(|failure| failure.error).at(path)
}

/// Makes a folder, and any missing parents, that only this user can open.
pub fn create_private_dir(folder: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder).at(folder).map_err(|error| match error.code {
        Code::Unavailable => error,
        code => {
            code.error(error.message, "set HOME, or the XDG_ variable for that folder, to one that you can write to")
        }
    })
}

/// Waits for an exclusive lock, which lasts until the file is dropped or the process dies.
pub fn lock(path: &Path) -> Result<File> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).at(folder)?;
    }
    let file = File::options().create(true).append(true).open(path).at(path)?;
    file.lock().at(path)?;
    Ok(file)
}
