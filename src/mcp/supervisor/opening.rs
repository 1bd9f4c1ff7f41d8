//! How the client opened its session, which is all that a new worker needs to take it over.

use serde_json::{Map, Value, json};

use super::worker::Worker;
use crate::base::task::lock;

/// What a server lists; each has the method `KIND/list` and a notification that it changed.
pub const LISTS: [&str; 3] = ["tools", "prompts", "resources"];

#[derive(Clone, PartialEq)]
pub enum Opening {
    /// The parameters of `initialize`, and the version that was agreed.
    Handshake { params: Value, version: Option<Value> },
    /// The `_meta` that every request carries.
    Stateless { meta: Map<String, Value> },
}

impl Opening {
    /// `None` for a request that leaves the era open.
    pub fn of(method: &str, params: Value) -> Option<Opening> {
        match method {
            "initialize" => Some(Opening::Handshake { params, version: None }),
            "ping" | "server/discover" => None,
            _ => {
                let mut meta = params["_meta"].as_object()?.clone();
                meta.retain(|key, _| key.starts_with("io.modelcontextprotocol/"));
                meta.contains_key("io.modelcontextprotocol/protocolVersion").then_some(Opening::Stateless { meta })
            }
        }
    }

    /// Opens the same session with a new worker, and checks that it can serve it.
    pub fn replay(opening: Option<&Opening>, worker: &Worker) -> Result<(), String> {
        let Some(opening) = opening else { return worker.request("ping", &json!({})).map(drop) };
        if let Opening::Handshake { params, version } = opening {
            let chosen = worker.request("initialize", params)?["protocolVersion"].take();
            if let Some(agreed) = version.as_ref().filter(|&agreed| *agreed != chosen) {
                return Err(format!("speaks protocol {chosen}, while the session uses {agreed}"));
            }
        }
        match opening.list("tools", worker)?.is_array() {
            true => Ok(()),
            false => Err("lists no tools".to_owned()),
        }
    }

    pub fn list(&self, kind: &'static str, worker: &Worker) -> Result<Value, String> {
        if let Some(known) = lock(&worker.lists).get(kind) {
            return Ok(known.clone());
        }
        let params = match self {
            Opening::Handshake { .. } => json!({}),
            Opening::Stateless { meta } => json!({"_meta": meta}),
        };
        let list = worker.request(&format!("{kind}/list"), &params)?[kind].take();
        lock(&worker.lists).insert(kind, list.clone());
        Ok(list)
    }
}
