//! JSON-RPC on a pipe: one message a line.

use std::io::{self, BufRead, Read, Write};

use serde_json::{Value, json};

const MAX_LINE_BYTES: u64 = 16 << 20;
const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;

/// The messages that a client sends, each with its line end. One that is too long is refused here.
pub fn client_lines() -> impl Iterator<Item = Vec<u8>> {
    let mut input = io::stdin().lock();
    std::iter::from_fn(move || {
        loop {
            let mut line = Vec::new();
            let length = (&mut input).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).ok()? as u64;
            match line.last()? {
                b'\n' => {}
                _ if length < MAX_LINE_BYTES => line.push(b'\n'),
                _ => {
                    input.skip_until(b'\n').ok()?;
                    let _ = tell_client(&error(&Value::Null, INVALID_REQUEST, "a message may be at most 16 MiB long"));
                    continue;
                }
            }
            if line.starts_with("\u{feff}".as_bytes()) {
                line.drain(..3);
            }
            if !line.trim_ascii().is_empty() {
                return Some(line);
            }
        }
    })
}

/// Writes a whole line, which no other thread's can interrupt.
pub fn tell_client(line: &[u8]) -> io::Result<()> {
    io::stdout().lock().write_all(line)
}

pub fn encode(message: &impl serde::Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).unwrap_or_default();
    line.push(b'\n');
    line
}

pub fn error(id: &Value, code: i32, message: &str) -> Vec<u8> {
    encode(&json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}))
}

/// Answers a line that is no valid message, unless it is a notification or a response, which never get an answer.
pub fn refuse(line: &[u8]) {
    let refusal = match serde_json::from_slice::<Value>(line) {
        Err(problem) => error(&Value::Null, PARSE_ERROR, &format!("not JSON: {problem}")),
        Ok(message) if message["method"].is_string() && message.get("id").is_none() => return,
        Ok(message) if message.get("result").or(message.get("error")).is_some() => return,
        Ok(message) => error(&message["id"], INVALID_REQUEST, "not a JSON-RPC 2.0 request of MCP"),
    };
    let _ = tell_client(&refusal);
}
