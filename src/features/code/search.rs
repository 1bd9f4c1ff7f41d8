use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::files::path_glob;
use crate::base::error::{Code, Result};
use crate::base::text::{clip, count};
use crate::engine::facts::Kind;
use crate::engine::lang::Language;
use crate::engine::symbols::{Filter, Symbol, search};
use crate::verb::{Call, Effect, Report, Text, Toolset, Verb};

/// Find definitions by name, best first: exact, prefix, substring, else fuzzy.
///
/// Case matters only to the order. `Type.name` keeps to the members of such a type or module.
#[derive(clap::Args, Deserialize, JsonSchema)]
pub struct Search {
    /// A name or part of one.
    #[serde(alias = "name")]
    query: String,
    /// Such as function, method or class.
    ///
    /// Several are separated by commas.
    #[arg(long)]
    kind: Option<String>,
    /// Only this language.
    #[arg(long, visible_alias = "lang")]
    language: Option<String>,
    /// A folder, file or glob.
    #[arg(long)]
    path: Option<String>,
    /// Only exactly this name.
    #[arg(long)]
    exact: bool,
}

#[derive(Serialize)]
pub struct Found {
    symbols: Vec<Symbol>,
    total: usize,
    #[serde(skip)]
    skipped: usize,
}

const MAX_QUERY_BYTES: usize = 1_000;
const MAX_SIGNATURE_CHARS: usize = 100;

impl Verb for Search {
    const PATH: &str = "search";
    const TOOL: Option<&str> = Some("search_symbol");
    const TOOLSET: Option<Toolset> = Some(Toolset::Code);
    const EFFECT: Effect = Effect::Read;
    type Output = Found;

    fn run(self, call: &Call) -> Result<Found> {
        if self.query.trim().is_empty() || self.query.len() > MAX_QUERY_BYTES {
            return Err(
                Code::InvalidArgument.error("the query is empty or too long for a name", "give a name or part of one")
            );
        }
        let project = call.project()?;
        let given = |argument: Option<String>| argument.filter(|text| !text.trim().is_empty());
        let filter = Filter {
            kinds: given(self.kind).iter().flat_map(|kinds| kinds.split(',')).map(kind).collect::<Result<_>>()?,
            language: given(self.language).as_deref().map(Language::named).transpose()?,
            paths: given(self.path).map(|path| path_glob(&project, &path)).transpose()?,
            exact: self.exact,
        };
        let snapshot = project.index.snapshot(&call.task)?;
        let found = search(&snapshot, &self.query, &filter);
        let symbols =
            found.iter().take(call.page_of::<Found>().reach()).map(|&place| Symbol::at(&snapshot, place)).collect();
        Ok(Found { symbols, total: found.len(), skipped: snapshot.skipped.len() })
    }
}

fn kind(typed: &str) -> Result<Kind> {
    serde_json::from_value(typed.trim().to_lowercase().into()).map_err(|error| {
        let known = error.to_string().replace('`', "");
        let known =
            known.split_once("one of ").and_then(|(_, list)| list.split_once(", impl")).map_or("", |(list, _)| list);
        Code::InvalidArgument.error(format!("unknown kind `{typed}`"), format!("use one of: {known}"))
    })
}

impl Report for Found {
    const ROWS: &[&str] = &["symbols"];
    const DEFAULT_LIMIT: Option<usize> = Some(20);

    fn render(&self, text: &mut Text) {
        for symbol in &self.symbols {
            text.row(format_args!("{symbol}  {}", clip(&symbol.signature, MAX_SIGNATURE_CHARS)));
        }
        text.unlisted(self.total - self.symbols.len());
        if self.total == 0 {
            text.line("no definition has such a name");
            if self.skipped > 0 {
                text.line(format_args!("not indexed: {}, which `ast snapshot` lists", count(self.skipped, "path")));
            }
        }
    }
}
