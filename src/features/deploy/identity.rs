//! The checks that together prove which release is deployed.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::error::{AtPath, Code, Result};
use crate::base::paths;
use crate::engine::editors;
use crate::engine::release::{Prefix, Release};
use crate::verb::Text;

#[derive(Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub ok: bool,
    pub detail: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}

impl Check {
    pub fn of(name: &str, outcome: Result<String>) -> Check {
        match outcome {
            Ok(detail) => Check { name: name.to_owned(), ok: true, detail, fix: None },
            Err(error) => Check { name: name.to_owned(), ok: false, detail: error.message, fix: Some(error.hint) },
        }
    }

    pub fn render(&self, text: &mut Text) {
        let fix = self.fix.as_ref().map(|fix| format!("\n      fix: {fix}")).unwrap_or_default();
        text.row(format_args!("[{}] {}: {}{fix}", if self.ok { "ok" } else { "FAIL" }, self.name, self.detail));
    }
}

pub fn bytes(prefix: &Prefix, release: &Release) -> Check {
    Check::of("bytes", prefix.verify_bytes(release).map(|()| format!("release {} matches its SHA-256", release.id)))
}

/// Whether the entry in `file` starts the current release. An HTTP entry starts nothing, so it has no such check.
pub fn registration(prefix: &Prefix, file: &Path, entry: Result<Value>, fix: &str) -> Option<Check> {
    let is_http = |entry: &Value| entry["command"].is_null() && entry["url"].is_string();
    let outcome = |entry: Value| {
        let command = editors::command_line(&entry).into_iter().next().unwrap_or_default();
        let program = if command.contains('/') { Some(command.clone().into()) } else { paths::program(&command) };
        let current = prefix.binary_of(&prefix.current()?.id);
        let problem = match program.and_then(|program| fs::canonicalize(program).ok()) {
            Some(resolved) if resolved == fs::canonicalize(&current).at(&current)? => {
                return Ok(format!("{} starts the current release", file.display()));
            }
            Some(resolved) => format!("is {}, outside the current release", resolved.display()),
            None => "does not exist".to_owned(),
        };
        Err(Code::Conflict.error(format!("{} starts `{command}`, which {problem}", file.display()), fix))
    };
    (!entry.as_ref().is_ok_and(is_http)).then(|| Check::of("registration", entry.and_then(outcome)))
}
