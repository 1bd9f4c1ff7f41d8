//! The addresses of remotes.

/// The `host/path` that all spellings of a remote's address share, without credentials. A local path has none.
pub fn remote_name(url: &str) -> Option<String> {
    let (authority, path) = match url.split_once("://") {
        Some(("file", _)) => return None,
        Some((_, rest)) => rest.split_once('/')?,
        None => url.split_once(':').filter(|(authority, _)| !authority.contains('/'))?,
    };
    let host = authority.rsplit('@').next()?.split(':').next()?;
    let path = path.split(['?', '#']).next()?.trim_matches('/').trim_end_matches(".git");
    Some(format!("{host}/{path}").to_lowercase())
}
