use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use crate::base::error::Result;
use crate::base::text::{Lines, count};
use crate::engine::index::Source;
use crate::engine::lessons::Mentions;
use crate::engine::symbols::{Symbol, skeleton};
use crate::verb::{Call, Effect, Report, Text, Toolset, Verb};

/// List a file's definitions with signatures and line ranges. Far shorter than reading it.
#[derive(clap::Args, Deserialize, JsonSchema)]
pub struct Outline {
    /// A source file.
    #[serde(alias = "filepath")]
    path: String,
}

#[derive(Serialize)]
pub struct FileOutline {
    path: String,
    language: &'static str,
    /// Text needs no owned symbols, so they are only made for JSON.
    #[serde(rename = "symbols", serialize_with = "symbols_of")]
    source: Source,
    #[serde(flatten)]
    syntax: SyntaxErrors,
    #[serde(flatten)]
    lessons: Mentions,
}

fn symbols_of<S: Serializer>(source: &Source, serializer: S) -> Result<S::Ok, S::Error> {
    Symbol::all(&source.path, &source.facts()).serialize(serializer)
}

/// The lines at which a file does not parse.
#[derive(Serialize)]
pub struct SyntaxErrors {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    syntax_errors: Vec<u32>,
}

impl SyntaxErrors {
    const MAX_LINES: usize = 10;

    pub fn of(source: &Source) -> SyntaxErrors {
        let errors = source.facts().errors;
        let lines = Lines::new(if errors.is_empty() { "" } else { &source.text });
        let mut syntax_errors: Vec<_> = errors.iter().map(|&[start, _]| lines.line_of(start as usize)).collect();
        syntax_errors.dedup();
        syntax_errors.truncate(SyntaxErrors::MAX_LINES);
        SyntaxErrors { syntax_errors }
    }

    pub fn render(&self, text: &mut Text) {
        if !self.syntax_errors.is_empty() {
            let lines: Vec<_> = self.syntax_errors.iter().map(u32::to_string).collect();
            text.line(format_args!("syntax error at line {}: definitions near there may be missing", lines.join(", ")));
        }
    }
}

impl Verb for Outline {
    const PATH: &str = "outline";
    const TOOL: Option<&str> = Some("get_file_skeleton");
    const TOOLSET: Option<Toolset> = Some(Toolset::Code);
    const EFFECT: Effect = Effect::Read;
    type Output = FileOutline;

    fn run(self, call: &Call) -> Result<FileOutline> {
        let project = call.project()?;
        let source = project.index.source(&project.confine(&self.path)?)?;
        Ok(FileOutline {
            path: source.path.to_string(),
            language: source.language().name,
            syntax: SyntaxErrors::of(&source),
            lessons: Mentions::of(&project, &source.path, None),
            source,
        })
    }
}

impl Report for FileOutline {
    const ROWS: &[&str] = &["symbols"];

    fn render(&self, text: &mut Text) {
        let facts = self.source.facts();
        let symbols = facts.outline.iter().filter(|entry| facts.is_symbol(entry)).count();
        text.line(format_args!("{} ({}, {})", self.path, self.language, count(symbols, "symbol")));
        self.syntax.render(text);
        self.lessons.lines().for_each(|line| text.line(line));
        skeleton(facts).for_each(|line| text.row(line));
    }
}
