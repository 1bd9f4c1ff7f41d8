use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::text::Lines;
use crate::engine::facts::Outlined;
use crate::engine::lessons::Mentions;
use crate::engine::symbols::{Symbol, locate};
use crate::verb::{Call, Effect, Report, Text, Toolset, Verb};

/// Get one definition's source, with its decorators and doc comment.
#[derive(clap::Args, Deserialize, JsonSchema)]
pub struct Show {
    /// name, Type.name, path:Type.name or path:line.
    #[serde(alias = "node_name")]
    symbol: String,
    /// The file, for callers that give it apart from the name.
    #[arg(skip)]
    #[schemars(skip)]
    filepath: Option<String>,
}

#[derive(Serialize)]
pub struct Definition {
    symbol: Symbol,
    /// The line at which `source` starts.
    start_line: u32,
    source: String,
    #[serde(flatten)]
    lessons: Mentions,
    #[serde(skip)]
    parts: Vec<Part>,
}

/// Whole lines of source.
struct Part {
    first_line: u32,
    last_line: u32,
    text: String,
}

impl Part {
    fn of(entry: &Outlined, text: &str, lines: &Lines) -> Part {
        let (start, end) = (entry.doc_start as usize, entry.end as usize);
        let first_line = lines.line_of(start);
        let line_start = lines.span(first_line).map_or(start, |span| span.start);
        let indented = if text[line_start..start].trim().is_empty() { line_start } else { start };
        Part { first_line, last_line: entry.end_line, text: text[indented..end].to_owned() }
    }
}

impl Verb for Show {
    const PATH: &str = "show";
    const TOOL: Option<&str> = Some("get_node");
    const TOOLSET: Option<Toolset> = Some(Toolset::Code);
    const EFFECT: Effect = Effect::Read;
    type Output = Definition;

    fn run(self, call: &Call) -> Result<Definition> {
        let address = self.filepath.map_or(self.symbol.clone(), |path| format!("{path}:{}", self.symbol));
        let project = call.project()?;
        let located = locate(&project, &call.task, &address)?;
        let (text, lines) = (&located.source.text, Lines::new(&located.source.text));
        let parts: Vec<_> = located.entries.iter().map(|entry| Part::of(entry, text, &lines)).collect();
        let source = parts.iter().map(|part| part.text.as_str()).collect::<Vec<_>>().join("\n");
        let symbol = located.symbol();
        let lessons = Mentions::of(&project, &symbol.path, Some(&symbol.qualified));
        Ok(Definition { symbol, start_line: parts[0].first_line, source, lessons, parts })
    }
}

impl Report for Definition {
    const ROWS: &[&str] = &["source"];

    fn render(&self, text: &mut Text) {
        let Symbol { path, kind, qualified, .. } = &self.symbol;
        for part in &self.parts {
            text.heading(format_args!("{path}:{}-{} {kind} {qualified}", part.first_line, part.last_line));
            text.rows(&part.text);
        }
        self.lessons.lines().for_each(|line| text.line(line));
    }
}
