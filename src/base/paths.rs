//! lathe's own folders, by the XDG base directory specification.

use std::path::{Path, PathBuf};

use super::error::{AtPath, Code, Result};

pub fn home() -> Result<PathBuf> {
    std::env::home_dir()
        .filter(|home| home.is_absolute())
        .ok_or_else(|| Code::Unavailable.error("there is no home folder", "set HOME to an absolute path"))
}

/// A path from a config file, in which `~` stands for the home folder.
pub fn with_home(path: &Path) -> PathBuf {
    path.strip_prefix("~").ok().and_then(|rest| Some(home().ok()?.join(rest))).unwrap_or_else(|| path.to_owned())
}

/// An XDG base folder. The specification has relative values ignored.
pub fn xdg(variable: &str, under_home: &str) -> Result<PathBuf> {
    match variable_path(variable).filter(|folder| folder.is_absolute()) {
        Some(folder) => Ok(folder),
        None => Ok(home()?.join(under_home)),
    }
}

/// The path in an environment variable; an empty one counts as unset.
pub fn variable_path(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The first program of this name in an absolute folder of `PATH`.
pub fn program(name: &str) -> Option<PathBuf> {
    let search_path = std::env::var_os("PATH")?;
    std::env::split_paths(&search_path)
        .map(|folder| folder.join(name))
        .find(|file| file.is_absolute() && file.is_file())
}

/// Fails unless `path` can be written, or made.
pub fn check_writable(path: &Path) -> Result<()> {
    let nearest = path.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(Path::new("."));
    rustix::fs::access(nearest, rustix::fs::Access::WRITE_OK).map_err(std::io::Error::from).at(nearest)
}

pub fn config_dir() -> Result<PathBuf> {
    Ok(xdg("XDG_CONFIG_HOME", ".config")?.join("lathe"))
}

/// What can be deleted at no cost but a rebuild.
pub fn cache_dir() -> Result<PathBuf> {
    Ok(xdg("XDG_CACHE_HOME", ".cache")?.join("lathe"))
}

/// What users would back up.
pub fn data_dir() -> Result<PathBuf> {
    Ok(xdg("XDG_DATA_HOME", ".local/share")?.join("lathe"))
}

/// Logs, journals and tokens.
pub fn state_dir() -> Result<PathBuf> {
    Ok(xdg("XDG_STATE_HOME", ".local/state")?.join("lathe"))
}
