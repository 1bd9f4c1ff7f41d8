//! Replaces, deletes or adds beside a definition.

mod indent;
mod orphans;

use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;

use self::indent::{fitted, indent_at};
use super::edited::Edited;
use crate::base::error::{Code, Result};
use crate::base::text;
use crate::engine::edit::{Plan, Splice, spliced, syntax_errors};
use crate::engine::facts::Outlined;
use crate::engine::index::Source;
use crate::engine::symbols::{self, Located};
use crate::verb::{Call, Effect, Front, Toolset, Verb};

/// Replace or delete a definition, or insert code beside it, re-indented to fit.
///
/// A definition includes its decorators and attributes. The comment above it is replaced only by code that starts with
/// a comment. For CODE, `-` reads the standard input.
#[derive(clap::Args, Deserialize, JsonSchema)]
pub struct EditSymbol {
    /// name, Type.name, path:name or path:line
    symbol: String,
    /// New definition
    #[arg(long, value_name = "CODE", allow_hyphen_values = true)]
    #[serde(alias = "body")]
    replace: Option<String>,
    /// Code to insert
    #[arg(long, value_name = "CODE", allow_hyphen_values = true, alias = "insert-before")]
    before: Option<String>,
    /// Code to insert
    #[arg(long, value_name = "CODE", allow_hyphen_values = true, alias = "insert-after")]
    after: Option<String>,
    /// Delete it
    #[arg(long)]
    delete: bool,
    /// Go on despite possible references
    #[arg(long)]
    possible: Option<super::edited::Keep>,
    /// Only show the diff
    #[arg(long)]
    dry_run: bool,
}

impl Verb for EditSymbol {
    const PATH: &str = "edit symbol";
    const TOOLSET: Option<Toolset> = Some(Toolset::Edit);
    const EFFECT: Effect = Effect::Write;
    type Output = Edited;

    fn effect(&self) -> Effect {
        Effect::write_unless(self.dry_run)
    }

    fn run(self, call: &Call) -> Result<Edited> {
        let (action, code) = match (&self.replace, &self.before, &self.after, self.delete) {
            (Some(code), None, None, false) => ("replace", read_code(code, call)?),
            (None, Some(code), None, false) => ("insert before", read_code(code, call)?),
            (None, None, Some(code), false) => ("insert after", read_code(code, call)?),
            (None, None, None, true) => ("delete", String::new()),
            _ => {
                return Err(Code::InvalidArgument
                    .error("say what to do", "give exactly one of replace, before, after and delete"));
            }
        };
        let project = call.project()?;
        let located = symbols::locate(&project, &call.task, &self.symbol)?;
        let Located { source, entries } = &located;
        let splices = if self.delete {
            deletion(source, entries)?
        } else if self.replace.is_some() {
            vec![replacement(source, entries, &code)?]
        } else {
            vec![insertion(source, entries, &code, self.after.is_some())]
        };
        let mut plan = Plan::new(&project);
        plan.splice(&source.path, &source.text, splices.clone())?;
        // Broken code loses definitions too, and the plan says why.
        if errors_after(source, &splices) <= errors_after(source, &[]) {
            orphans::check(call, source, &splices, self.possible.is_some())?;
        }
        Edited::finish(plan, format!("{action} {}", located.symbol().qualified), self.dry_run)
    }
}

fn read_code(given: &str, call: &Call) -> Result<String> {
    let bytes = match given {
        "-" if call.front == Front::Cli => {
            text::read_stream(std::io::stdin(), "the standard input", text::MAX_DOCUMENT_BYTES)?
        }
        _ => given.into(),
    };
    let code = text::decode(&bytes).replace("\r\n", "\n");
    let first_line = code.len() - code.trim_start().len();
    match code[code[..first_line].rfind('\n').map_or(0, |newline| newline + 1)..].trim_end() {
        "" => Err(Code::InvalidArgument.error("the code is empty", "give some, or use delete")),
        code => Ok(code.to_owned()),
    }
}

fn replacement(source: &Source, entries: &[Outlined], code: &str) -> Result<Splice> {
    let [entry] = entries else {
        let addresses: Vec<_> = entries.iter().map(|entry| format!("{}:{}", source.path, entry.line)).collect();
        let message = format!("it is defined in {} parts: {}", entries.len(), addresses.join(", "));
        return Err(Code::Ambiguous
            .error(message, "call again with one of these addresses")
            .with("candidates", addresses));
    };
    let is_comment =
        |syntax: crate::engine::lang::Syntax| syntax.root().children().next().is_some_and(|first| first.is_comment());
    let start = if source.language().parse(code).is_ok_and(is_comment) { entry.doc_start } else { entry.start };
    // A member's `,` or `;` is not part of it, but new code may well end in one.
    let is_repeated =
        [',', ';'].iter().any(|&mark| code.ends_with(mark) && source.text[entry.end as usize..].starts_with(mark));
    let range = start as usize..entry.end as usize + usize::from(is_repeated);
    Ok(best_fit(source, range.start, code, |code| Splice::new(range.clone(), code)))
}

fn insertion(source: &Source, entries: &[Outlined], code: &str, after: bool) -> Splice {
    let (text, entry) = (source.text.as_str(), entries[if after { entries.len() - 1 } else { 0 }]);
    let span = entry.doc_start as usize..entry.end as usize;
    let (lines, indent) = (whole_lines(source, span.clone()), indent_at(text, span.start));
    let blank_lines = lines.as_ref().map_or(0, |lines| {
        // A gap below may belong to the end of the block around.
        let (above, below) = blank_lines_around(text, lines);
        let gap = if above.is_empty() && indent.is_empty() { below } else { above };
        text[gap].matches('\n').count().clamp(usize::from(entry.end_line > entry.line || code.contains('\n')), 2)
    });
    let gap = format!("{}{indent}", "\n".repeat(blank_lines + 1));
    let end = lines.as_ref().map_or(span.end, |lines| text[..lines.end].trim_end_matches(['\r', '\n']).len());
    let plain = best_fit(source, span.start, code, |code| match after {
        true => Splice::insert(end, format!("{gap}{code}")),
        false => Splice::insert(span.start, format!("{code}{gap}")),
    });
    let (gap, rest) = (if lines.is_some() { &gap } else { " " }, &text[span.end..end]);
    let as_item = best_fit(source, span.start, code.trim_end_matches([',', ';']), |code| {
        let remark = rest.trim_start_matches([',', ';']);
        let mark = &rest[..rest.len() - remark.len()];
        match after {
            true => Splice::new(span.end..end, format!(",{remark}{gap}{code}{mark}")),
            false => Splice::insert(span.start, format!("{code},{gap}")),
        }
    });
    if rest.starts_with(',') { soundest(source, as_item, plain) } else { soundest(source, plain, as_item) }
}

fn errors_after(source: &Source, splices: &[Splice]) -> usize {
    syntax_errors(source.language(), &spliced(&source.text, splices)).len()
}

/// The `other` splice only if it leaves fewer syntax errors.
fn soundest(source: &Source, preferred: Splice, other: Splice) -> Splice {
    let errors = |splice: &Splice| errors_after(source, std::slice::from_ref(splice));
    if errors(&other) < errors(&preferred) { other } else { preferred }
}

/// Code whose first line is bare may have its other lines indented for their place already, as when it was cut from it.
fn best_fit(source: &Source, at: usize, code: &str, place: impl Fn(String) -> Splice) -> Splice {
    let indent = indent_at(&source.text, at);
    let is_placed = !indent.is_empty()
        && !code.starts_with([' ', '\t'])
        && code.lines().skip(1).all(|line| line.trim().is_empty() || line.starts_with(indent));
    let shifted = place(fitted(source, code, indent));
    if is_placed { soundest(source, place(code.to_owned()), shifted) } else { shifted }
}

fn deletion(source: &Source, entries: &[Outlined]) -> Result<Vec<Splice>> {
    let (text, facts) = (source.text.as_str(), source.facts());
    let mut splices: Vec<Splice> = Vec::new();
    for entry in entries {
        let is_twin =
            |other: &&Outlined| (other.start, other.end) == (entry.start, entry.end) && other.def != entry.def;
        if let Some(twin) = facts.outline.iter().find(is_twin) {
            let message = format!("its declaration also defines {}", facts.def_name(twin.def));
            return Err(Code::InvalidArgument.error(message, "replace the declaration instead"));
        }
        let span = entry.doc_start as usize..entry.end as usize;
        let (before, rest) = (text[..span.start].trim_end(), &text[span.end..]);
        let range = match whole_lines(source, span.clone()) {
            // The last item of a list takes the comma before it along, and leaves what closes the list.
            _ if before.ends_with(',') && rest.starts_with(';') => before.len() - 1..span.end,
            None if before.ends_with(',') && !rest.starts_with(',') => before.len() - 1..span.end,
            // Of the gaps above and below, the wider stays; at the edge of a block or file, the one at that edge.
            Some(lines) => match blank_lines_around(text, &lines) {
                (above, below) if below.is_empty() || !above.is_empty() && above.len() < below.len() => {
                    above.start..lines.end
                }
                (_, below) => lines.start..below.end,
            },
            None => span.start..text.len() - rest.trim_start_matches([',', ';']).trim_start_matches(' ').len(),
        };
        match splices.last_mut() {
            Some(last) if range.start <= last.range.end => last.range.end = range.end,
            _ => splices.push(Splice::new(range, "")),
        }
    }
    let filler = source.language().editing.empty_block;
    if !filler.is_empty() && errors_after(source, &splices) > errors_after(source, &[]) {
        splices[0].text = match whole_lines(source, entries[0].start as usize..entries[0].end as usize) {
            Some(_) => format!("{}{filler}\n", indent_at(text, entries[0].start as usize)),
            None => filler.to_owned(),
        };
    }
    Ok(splices)
}

/// The lines of `span` with their last line end, if all else that they hold is a separator or a comment.
fn whole_lines(source: &Source, span: Range<usize>) -> Option<Range<usize>> {
    let text = source.text.as_str();
    let start = text[..span.start].rfind('\n').map_or(0, |newline| newline + 1);
    let end = text[span.end..].find('\n').map_or(text.len(), |ahead| span.end + ahead + 1);
    let rest = text[span.end..end].trim_start_matches([',', ';']).trim();
    let is_remark = || {
        let syntax = source.language().parse(text);
        syntax
            .is_ok_and(|syntax| syntax.root().descendants().any(|node| node.is_comment() && node.text().trim() == rest))
    };
    (text[start..span.start].trim().is_empty() && (rest.is_empty() || is_remark())).then_some(start..end)
}

fn blank_lines_around(text: &str, lines: &Range<usize>) -> (Range<usize>, Range<usize>) {
    let is_blank = |line: &&str| line.trim().is_empty();
    let above: usize = text[..lines.start].split_inclusive('\n').rev().take_while(is_blank).map(str::len).sum();
    let below: usize = text[lines.end..].split_inclusive('\n').take_while(is_blank).map(str::len).sum();
    (lines.start - above..lines.start, lines.end..lines.end + below)
}
