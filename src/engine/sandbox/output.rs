//! A command's output in bounded memory: the head and the tail of each stream.

use std::collections::VecDeque;

/// One stream, with a line in the middle that says how much was left out, if any was.
pub struct Stream {
    pub text: String,
    /// How much the command wrote.
    pub bytes: u64,
    pub is_cut: bool,
}

pub(super) struct Output {
    /// The prelude's line, which comes first on stdout.
    header: Vec<u8>,
    stdout: Capture,
    stderr: Capture,
}

impl Output {
    pub fn new(limit: usize) -> Output {
        Output { header: Vec::new(), stdout: Capture::new(limit), stderr: Capture::new(limit) }
    }

    pub fn push(&mut self, is_stdout: bool, mut bytes: &[u8]) {
        const MAX_HEADER_BYTES: usize = 64;
        if is_stdout && !self.header.ends_with(b"\n") && self.header.len() < MAX_HEADER_BYTES {
            let length = memchr::memchr(b'\n', bytes).map_or(bytes.len(), |end| end + 1);
            self.header.extend(&bytes[..length]);
            bytes = &bytes[length..];
        }
        if is_stdout { &mut self.stdout } else { &mut self.stderr }.push(bytes);
    }

    /// The header is missing if the sandbox never came up.
    pub fn finish(self) -> (Option<String>, Stream, Stream) {
        let header = self.header.strip_suffix(b"\n").map(|line| String::from_utf8_lossy(line).into_owned());
        (header, self.stdout.finish(), self.stderr.finish())
    }
}

struct Capture {
    half: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total: u64,
}

impl Capture {
    fn new(limit: usize) -> Capture {
        Capture { half: limit / 2, head: Vec::new(), tail: VecDeque::new(), total: 0 }
    }

    fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        let (head, tail) = bytes.split_at(bytes.len().min(self.half - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        self.tail.drain(..self.tail.len().saturating_sub(self.half));
    }

    fn finish(mut self) -> Stream {
        let is_cut = self.total > (self.head.len() + self.tail.len()) as u64;
        if !is_cut {
            self.head.extend(self.tail);
            return Stream { text: String::from_utf8_lossy(&self.head).into_owned(), bytes: self.total, is_cut };
        }
        let (head, tail) = (String::from_utf8_lossy(&self.head), String::from_utf8_lossy(self.tail.make_contiguous()));
        Stream { text: join(&head, &tail, self.total), bytes: self.total, is_cut }
    }
}

/// Cuts a stream further, to about `limit` bytes.
pub fn head_and_tail(stream: &Stream, limit: usize) -> Stream {
    let Stream { text, bytes, is_cut } = stream;
    if text.len() <= limit {
        return Stream { text: text.clone(), bytes: *bytes, is_cut: *is_cut };
    }
    let head = &text[..text.floor_char_boundary(limit / 2)];
    let tail = &text[text.ceil_char_boundary(text.len() - limit / 2)..];
    Stream { text: join(head, tail, *bytes), bytes: *bytes, is_cut: true }
}

/// Drops the broken line on each side of the gap, unless that is most of the side.
fn join(head: &str, tail: &str, total: u64) -> String {
    let head = head.rfind('\n').filter(|&end| end >= head.len() / 2).map_or(head, |end| &head[..=end]);
    let tail = tail.find('\n').filter(|&end| end < tail.len() / 2).map_or(tail, |end| &tail[end + 1..]);
    let line_end = if head.ends_with('\n') { "" } else { "\n" };
    format!("{head}{line_end}[... the middle of {total} bytes is left out ...]\n{tail}")
}
