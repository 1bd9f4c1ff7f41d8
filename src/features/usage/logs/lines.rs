//! Logs that hold a JSON record a line and only grow.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::Path;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::cache::{Reading, Stamp};
use super::request::{Flaw, Log, digest};

/// Only the start of a longer line is kept. No record of usage comes near this; images and transcripts do.
const MAX_LINE_BYTES: usize = 16 << 20;
/// Small enough to stay in the processor's cache.
const BUFFER_BYTES: usize = 128 << 10;
const TAIL_BYTES: u64 = 4 << 10;

pub trait Parser: Default {
    /// `line` starts with `{`.
    fn parse(&mut self, line: &[u8], path: &Path, log: &mut Log) -> Result<(), Flaw>;
}

/// A parser, and where in its file it stands.
#[derive(Default, Serialize, Deserialize)]
pub struct Lines<P> {
    pub parser: P,
    offset: u64,
    /// Of the bytes just before `offset`.
    tail_digest: u64,
}

/// Reads on from the last time if the file has only grown, and else from its start.
pub fn read<P: Parser>(path: &Path, now: Stamp, reading: &mut Reading<Lines<P>>) -> io::Result<u64> {
    let has_grown = reading.stamp.take().is_some_and(|then| then.inode == now.inode && then.size < now.size);
    let mut file = File::open(path).inspect_err(|_| reading.start_over())?;
    let is_packed = path.extension().is_some_and(|extension| extension == "zst");
    if is_packed || !has_grown || tail_digest(&file, reading.state.offset).ok() != Some(reading.state.tail_digest) {
        reading.start_over();
    }
    let start = file.seek(SeekFrom::Start(reading.state.offset))?;
    if is_packed {
        parse_all(zstd::Decoder::new(file)?, path, reading)?;
    } else {
        parse_all(&file, path, reading)?;
        reading.state.tail_digest = tail_digest(&file, reading.state.offset)?;
    }
    reading.log.shrink();
    reading.stamp = Some(now);
    Ok(reading.state.offset - start)
}

fn tail_digest(file: &File, end: u64) -> io::Result<u64> {
    let mut tail = vec![0; end.min(TAIL_BYTES) as usize];
    file.read_exact_at(&mut tail, end.saturating_sub(TAIL_BYTES))?;
    Ok(digest(&[&tail]))
}

fn parse_all<P: Parser>(source: impl io::Read, path: &Path, reading: &mut Reading<Lines<P>>) -> io::Result<()> {
    let Reading { log, state: Lines { parser, offset, .. }, .. } = reading;
    let mut parse = |line: &[u8]| {
        let is_cut = line.len() >= MAX_LINE_BYTES;
        let outcome = match trim(line) {
            [] => Ok(()),
            line @ [b'{', .., last] if *last == b'}' || is_cut => parser.parse(line, path, log),
            _ => Err(Flaw::Damaged),
        };
        match outcome {
            Ok(()) => {}
            Err(Flaw::Damaged) => log.damaged_records += 1,
            Err(Flaw::Unknown) => log.unknown_records += 1,
        }
    };
    let keep = |begun: &mut Vec<u8>, more: &[u8]| begun.extend(&more[..more.len().min(MAX_LINE_BYTES - begun.len())]);
    let (mut reader, mut position, mut begun) = (BufReader::with_capacity(BUFFER_BYTES, source), *offset, Vec::new());
    while let chunk @ [_, ..] = reader.fill_buf()? {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', chunk) {
            if begun.is_empty() {
                parse(&chunk[start..end]);
            } else {
                keep(&mut begun, &chunk[start..end]);
                parse(&begun);
                begun.clear();
            }
            start = end + 1;
            *offset = position + start as u64;
        }
        keep(&mut begun, &chunk[start..]);
        let length = chunk.len();
        position += length as u64;
        reader.consume(length);
    }
    let is_whole = trim(&begun).is_empty() || serde_json::from_slice::<IgnoredAny>(trim(&begun)).is_ok();
    if is_whole {
        parse(&begun);
        *offset = position;
    }
    log.unfinished = !is_whole;
    Ok(())
}

fn trim(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}

/// An object's `type` and all that follows it, if it comes before any nested object. That is where the agents write
/// it in their bulkiest records, which can then be passed over unparsed.
pub fn leading_type(object: &[u8]) -> Option<(&str, &[u8])> {
    let members = object.get(1..)?;
    let head = &members[..memchr::memchr(b'{', members).unwrap_or(members.len())];
    // Inside a string a quote is escaped, so these bytes can only be a key.
    let key = memchr::memchr_iter(b'y', head).find(|&y| y > 1 && head[y - 2..].starts_with(b"\"type\":"))?;
    let value = members[key + b"ype\":".len()..].trim_ascii_start().strip_prefix(b"\"")?;
    let (name, rest) = value.split_at(memchr::memchr(b'"', value)?);
    Some((str::from_utf8(name).ok()?, rest))
}

/// A string that is borrowed from its line unless it has escapes.
#[derive(Deserialize)]
pub struct Str<'a>(#[serde(borrow)] Cow<'a, str>);

impl std::ops::Deref for Str<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}
