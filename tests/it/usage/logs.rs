//! Writes logs as the three agents do.

use std::io::Write;
use std::path::PathBuf;

use jiff::Timestamp;
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::World;

pub fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

pub fn append(path: &PathBuf, text: impl AsRef<[u8]>) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::File::options().create(true).append(true).open(path).unwrap().write_all(text.as_ref()).unwrap();
}

/// `record` with `value` at a dotted path.
pub fn with(mut record: Value, path: &str, value: impl Into<Value>) -> Value {
    *path.split('.').fold(&mut record, |object, key| &mut object[key]) = value.into();
    record
}

/// Appends to a transcript of Claude Code.
pub fn claude(world: &World, name: &str, records: &[Value]) -> PathBuf {
    let path = world.home.join(".claude/projects/-code-shop").join(name);
    append(&path, lines(records));
    path
}

/// One line of a reply by `claude-sonnet-4-6`, which costs $3 in and $15 out.
pub fn reply(id: &str, time: &str, input: u64, output: u64) -> Value {
    let usage = json!({"input_tokens": input, "output_tokens": output});
    json!({
        "parentUuid": null, "isSidechain": false,
        "message": {"id": id, "type": "message", "model": "claude-sonnet-4-6", "content": [], "usage": usage},
        "requestId": format!("req_{id}"), "type": "assistant", "timestamp": time, "cwd": "/code/shop", "sessionId": "s1",
    })
}

/// Writes a rollout of Codex, on `gpt-5.2`, which costs $1.75 in and $14 out.
pub fn codex(world: &World, id: &str, parent: Option<&str>, started: &str, events: &[Value]) -> PathBuf {
    let path = world.home.join(format!(".codex/sessions/2026/10/03/rollout-{id}.jsonl"));
    let meta = event(started, "session_meta", json!({"id": id, "forked_from_id": parent, "cwd": "/code/blog"}));
    append(&path, lines(&[meta, event(started, "turn_context", json!({"model": "gpt-5.2"}))]) + &lines(events));
    path
}

pub fn event(time: &str, kind: &str, payload: Value) -> Value {
    json!({"timestamp": time, "type": kind, "payload": payload})
}

pub fn codex_usage([input, output]: [u64; 2]) -> Value {
    json!({"input_tokens": input, "cached_input_tokens": 0, "output_tokens": output, "reasoning_output_tokens": 1})
}

pub fn token_count(time: &str, total: [u64; 2], last: Option<[u64; 2]>) -> Value {
    let info = json!({"total_token_usage": codex_usage(total), "last_token_usage": last.map(codex_usage)});
    event(time, "event_msg", json!({"type": "token_count", "info": info}))
}

/// OpenCode's store, held open as while OpenCode runs.
pub struct Store {
    pub connection: Connection,
    pub path: PathBuf,
}

impl Store {
    pub fn new(world: &World) -> Store {
        let path = world.home.join(".local/share/opencode/opencode.db");
        append(&path, "");
        let connection = Connection::open(&path).unwrap();
        let message = "id text primary key, session_id text, time_created integer, time_updated integer, data text";
        let schema = format!(
            "pragma journal_mode = wal; pragma synchronous = off;
             create table session (id text primary key, parent_id text, directory text, time_created integer);
             create table message ({message});
             create table session_message ({message}, type text default 'assistant');
             create table credential (integration_id text, value text, time_created integer, time_updated integer);
             insert into session values ('o1', null, '/code/shop', 0);"
        );
        connection.execute_batch(&schema).unwrap();
        Store { connection, path }
    }

    pub fn session(&self, id: &str, parent: Option<&str>, created: &str) {
        let insert = "insert into session values (?, ?, '/code/shop', ?)";
        self.connection.execute(insert, (id, parent, millisecond(created))).unwrap();
    }

    pub fn put(&self, table: &str, id: &str, session: &str, time: &str, data: &Value) {
        let columns = "(id, session_id, time_created, time_updated, data)";
        let insert = format!("insert or replace into {table} {columns} values (?1, ?2, ?3, ?3, ?4)");
        self.connection.execute(&insert, (id, session, millisecond(time), data.to_string())).unwrap();
    }

    /// One request on the Go plan, of input alone.
    pub fn spend(&self, time: &str, model: &str, input: u64) {
        self.put("message", &format!("{time} {model}"), "o1", time, &turn(model, input, 0));
    }
}

pub fn turn(model: &str, input: u64, output: u64) -> Value {
    let tokens = json!({"input": input, "output": output, "reasoning": 0, "cache": {"read": 0, "write": 0}});
    json!({"role": "assistant", "providerID": "opencode-go", "modelID": model, "cost": 0, "tokens": tokens})
}

pub fn millisecond(time: &str) -> i64 {
    time.parse::<Timestamp>().unwrap().as_millisecond()
}

/// One request of each agent, at `time`.
pub fn one_of_each(time: &str) -> World {
    let world = World::new("");
    claude(&world, "s1.jsonl", &[reply("m1", time, 1_000_000, 0)]);
    codex(&world, "c1", None, time, &[token_count(time, [2_000_000, 0], None)]);
    Store::new(&world).spend(time, "glm-5.2", 3_000_000);
    world
}
