//! What was read of each log last time, in one file an agent. Losing it only costs reading the logs again.

use std::fs::Metadata;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Source;
use super::request::{Log, digest};
use crate::base::error::{AtPath, Context, Result};
use crate::base::{atomic_file, paths};

/// Raise this whenever a log is read differently or kept differently.
const FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Reading<S> {
    path_digest: u64,
    /// `None` has the file read again next time.
    pub stamp: Option<Stamp>,
    pub log: Log,
    pub state: S,
}

/// Stamps sort by the age of their files.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stamp {
    created: Duration,
    pub inode: u64,
    pub size: u64,
    /// The change time, in seconds and nanoseconds, which no program can set back.
    pub changed: (i64, i64),
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Stamp {
        let created = metadata.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
        Stamp {
            created,
            inode: metadata.ino(),
            size: metadata.len(),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

impl<S: Default> Reading<S> {
    pub fn start_over(&mut self) {
        *self = Reading { path_digest: self.path_digest, ..Reading::default() };
    }
}

pub type Cached<S> = FxHashMap<u64, Reading<S>>;

pub fn load<S: Source>() -> Cached<S> {
    let read = || {
        let bytes = std::fs::read(file::<S>().ok()?).ok()?;
        let (body, checksum) = bytes.split_last_chunk()?;
        (digest(&[body]).to_le_bytes() == *checksum).then(|| postcard::from_bytes::<Vec<Reading<S>>>(body).ok())?
    };
    read().into_iter().flatten().map(|reading| (reading.path_digest, reading)).collect()
}

/// The cached reading of a file, or an empty one.
pub fn take<S: Source>(cached: &mut Cached<S>, path: &Path) -> Reading<S> {
    let path_digest = digest(&[path.as_os_str().as_bytes()]);
    cached.remove(&path_digest).unwrap_or_else(|| Reading { path_digest, ..Reading::default() })
}

/// A report does not depend on this succeeding.
pub fn save<S: Source>(readings: &[Reading<S>]) {
    let write = || {
        let path = file::<S>()?;
        atomic_file::create_private_dir(&folder()?)?;
        let body = postcard::to_stdvec(readings).context("cannot encode the cache")?;
        let mut draft = atomic_file::draft(&path)?;
        draft.write_all(&body).and_then(|()| draft.write_all(&digest(&[&body]).to_le_bytes())).at(&path)?;
        atomic_file::publish(draft, &path)
    };
    let _ = write();
}

fn folder() -> Result<PathBuf> {
    Ok(paths::cache_dir()?.join("usage"))
}

fn file<S: Source>() -> Result<PathBuf> {
    Ok(folder()?.join(format!("{}-v{FORMAT}", S::AGENT.name())))
}
