//! The code that the model is shown: what the failure points to, as it is in the draft.

use std::collections::BTreeSet;

use super::Draft;
use crate::base::error::Result;
use crate::base::task::Task;
use crate::engine::diagnostics::Log;
use crate::features::assist::quote::Prompt;

const MAX_FILES: usize = 12;
const MAX_FAILURES: usize = 5;
/// How many lines on each side of a place are shown of a file that is too long to show whole.
const MARGIN: usize = 40;

/// Files and their lines of interest, the most telling first.
#[derive(Default)]
struct Sources(Vec<Source>);

struct Source {
    path: String,
    text: String,
    lines: BTreeSet<usize>,
}

/// `mentions` is text in which paths and names are looked for.
pub fn add(prompt: &mut Prompt, draft: &Draft, log: Option<&Log>, mentions: &str, task: &Task) -> Result<()> {
    let mut sources = Sources::default();
    let errors = log
        .iter()
        .flat_map(|log| log.root_error().into_iter().chain(log.diagnostics.iter().filter(|it| !it.is_warning)));
    for place in errors.take(MAX_FAILURES).flat_map(|error| &error.places) {
        sources.add(draft, &place.path, place.line as usize);
    }
    // Output in an unknown format may still name files.
    let output = log.filter(|_| sources.0.is_empty()).map(|log| log.excerpt(8_000)).unwrap_or_default();
    let words = [mentions, &output]
        .into_iter()
        .flat_map(|text| text.split(|it: char| it.is_whitespace() || "\"'`,;()<>=".contains(it)));
    for word in words.filter(|word| word.contains(['.', '/'])).take(2_000) {
        let mut parts = word.trim_end_matches('.').split(':');
        sources.add(draft, parts.next().unwrap_or(word), parts.next().and_then(|line| line.parse().ok()).unwrap_or(0));
    }
    draft.changes().keys().filter(|path| !path.starts_with("openspec/")).for_each(|path| sources.add(draft, path, 0));
    task.check()?;
    for (shown, source) in sources.0.iter().enumerate() {
        source.show(prompt, prompt.room() / (sources.0.len() - shown).min(3));
    }
    Ok(())
}

impl Sources {
    /// A line of 0 is the file as a whole.
    fn add(&mut self, draft: &Draft, path: &str, line: usize) {
        let path = path.trim_start_matches("./");
        let lines = (line > 0).then_some(line);
        if let Some(known) = self.0.iter_mut().find(|known| known.path == path) {
            known.lines.extend(lines);
        } else if self.0.len() < MAX_FILES
            && let Some(text) = draft.text(path)
        {
            self.0.push(Source { path: path.to_owned(), text, lines: lines.into_iter().collect() });
        }
    }
}

impl Source {
    fn show(&self, prompt: &mut Prompt, room: usize) {
        if self.text.len() <= room || self.lines.is_empty() {
            return prompt.quote(
                &format!("File {}", self.path),
                &self.text,
                if self.text.len() <= room { 100 } else { 33 },
            );
        }
        let all: Vec<_> = self.text.lines().collect();
        let mut windows: Vec<std::ops::Range<usize>> = Vec::new();
        for line in self.lines.iter().filter(|&&line| line <= all.len()) {
            let (start, end) = (line.saturating_sub(MARGIN), all.len().min(line + MARGIN));
            match windows.last_mut().filter(|last| last.end >= start) {
                Some(last) => last.end = end,
                None => windows.push(start..end),
            }
        }
        for window in windows {
            prompt.quote(&format!("File {}, from line {}", self.path, window.start + 1), &all[window].join("\n"), 50);
        }
    }
}
