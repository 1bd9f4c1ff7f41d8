use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::text::count;
use crate::engine::impact::Impact;
use crate::engine::resolve::Resolver;
use crate::engine::symbols::Symbol;
use crate::verb::{Call, Effect, Report, Text, Toolset, Verb};

/// Find the symbols and tests that a change affects, with the chain to each.
///
/// It errs toward including: possible references count, and where lathe cannot follow a change, as with a manifest or
/// a data file, it lists every test and says why. With no argument, the change is what is uncommitted.
#[derive(clap::Args, Deserialize, JsonSchema)]
pub struct Blast {
    /// Symbols, files or folders.
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// A git ref to compare with.
    #[arg(long, value_name = "REF")]
    since: Option<String>,
}

#[derive(Serialize)]
pub struct Radius {
    /// `selected`, or `all` with a reason.
    mode: &'static str,
    reason: Option<String>,
    tests: Vec<Arc<str>>,
    /// For each test that was reached, the way from it to the change.
    test_chains: BTreeMap<Arc<str>, Vec<String>>,
    symbols: Vec<AffectedSymbol>,
    /// Whether more symbols are affected than are listed.
    truncated: bool,
}

#[derive(Serialize)]
struct AffectedSymbol {
    #[serde(flatten)]
    symbol: Symbol,
    possible: bool,
    /// The way from it to the change, itself first.
    chain: Vec<String>,
}

impl Verb for Blast {
    const PATH: &str = "graph blast";
    const TOOLSET: Option<Toolset> = Some(Toolset::Code);
    const EFFECT: Effect = Effect::Read;
    type Output = Radius;

    fn run(self, call: &Call) -> Result<Radius> {
        let project = call.project()?;
        project.index.ask(&call.task, |snapshot| {
            let resolver = Resolver::new(snapshot);
            let mut impact = Impact::new(&resolver);
            for target in &self.targets {
                match project.root.join(target).exists() {
                    true => impact.add_path(&project.confine(target)?.relative),
                    false => impact.add_symbol(resolver.find(&project, &call.task, target)?),
                }
            }
            if let Some(revision) = self.since.as_deref().or(self.targets.is_empty().then_some("HEAD")) {
                impact.add_changes_since(revision)?;
            }
            impact.spread(&call.task)?;

            let symbols: Vec<_> =
                impact.affected.iter().map(|affected| resolver.symbol(affected.def)).collect::<Result<_>>()?;
            let chain = |position| impact.chain(position).map(|link| symbols[link].qualified.clone()).collect();
            let tests = impact.tests();
            let test_chains =
                tests.iter().filter_map(|(path, position)| Some((path.clone(), chain((*position)?)))).collect();
            let describe = |(position, symbol): (usize, &Symbol)| AffectedSymbol {
                symbol: symbol.clone(),
                possible: impact.affected[position].is_possible,
                chain: chain(position),
            };
            Ok(Radius {
                mode: if impact.doubt.is_some() { "all" } else { "selected" },
                reason: impact.doubt.clone(),
                tests: tests.into_iter().map(|(path, _)| path).collect(),
                test_chains,
                truncated: impact.is_truncated,
                symbols: symbols.iter().enumerate().map(describe).collect(),
            })
        })
    }
}

impl Report for Radius {
    const ROWS: &[&str] = &["tests", "test_chains", "symbols"];

    fn render(&self, text: &mut Text) {
        text.line(format_args!(
            "{} and {} affected",
            count(self.symbols.len(), "symbol"),
            count(self.tests.len(), "test file")
        ));
        self.reason.iter().for_each(|reason| text.line(format_args!("run all tests: {reason}")));
        if self.truncated {
            text.line("the search stopped early, so more symbols are affected than are listed");
        }
        text.heading("tests:");
        for test in &self.tests {
            text.row(format_args!(
                "{test}{}",
                self.test_chains.get(test).map_or(String::new(), |chain| format!(": {}", chain.join(" -> ")))
            ));
        }
        text.heading("symbols:");
        for AffectedSymbol { symbol, possible, chain } in &self.symbols {
            let why = if chain.len() > 1 { format!(" -> {}", chain[1..].join(" -> ")) } else { String::new() };
            text.row(format_args!("{symbol}{why}{}", if *possible { " (possible)" } else { "" }));
        }
    }
}
