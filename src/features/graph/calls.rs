use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::task::Task;
use crate::base::text::count;
use crate::engine::facts::DefId;
use crate::engine::index::Skipped;
use crate::engine::resolve::{DefRef, Edge, Resolver, Site, SiteKind, sites};
use crate::engine::symbols::Symbol;
use crate::verb::{Call, Effect, Report, Text, Toolset, Verb};

/// List a function's callers or callees, or the call path to another.
///
/// Handing a function on, as a callback, counts as calling it.
#[derive(clap::Args, Deserialize, JsonSchema)]
pub struct Calls {
    /// As for get_node.
    symbol: String,
    /// What it calls instead.
    #[arg(long)]
    callees: bool,
    /// Levels to follow.
    #[arg(long, default_value_t = 1)]
    depth: usize,
    /// Find a path to this symbol.
    #[arg(long, value_name = "SYMBOL")]
    to: Option<String>,
}

#[derive(Serialize)]
pub struct CallGraph {
    symbol: Symbol,
    direction: &'static str,
    /// One for each pair of caller and callee, nearest first; for a path, its steps in order.
    calls: Vec<Step>,
    /// Calls in the symbol whose callee is unknown.
    unresolved: Vec<Site>,
    skipped: Vec<Skipped>,
    /// Whether the search stopped at its limit.
    truncated: bool,
}

#[derive(Serialize)]
struct Step {
    caller: Symbol,
    callee: Symbol,
    depth: usize,
    possible: bool,
    /// The first of `count` calls.
    site: Site,
    count: usize,
}

const MAX_SYMBOLS: usize = 2_000;

impl Verb for Calls {
    const PATH: &str = "graph calls";
    const TOOLSET: Option<Toolset> = Some(Toolset::Code);
    const EFFECT: Effect = Effect::Read;
    type Output = CallGraph;

    fn run(self, call: &Call) -> Result<CallGraph> {
        let project = call.project()?;
        project.index.ask(&call.task, |snapshot| {
            let resolver = Resolver::new(snapshot);
            let start = resolver.find(&project, &call.task, &self.symbol)?;
            let end = self.to.as_ref().map(|to| resolver.find(&project, &call.task, to)).transpose()?;
            let search = Search { resolver: &resolver, task: &call.task };
            let (direction, (found, truncated)) = match end {
                Some(end) => ("path", search.path(start, end)?),
                None => (
                    if self.callees { "callees" } else { "callers" },
                    search.outwards(start, self.callees, self.depth.max(1), false)?,
                ),
            };
            let hits: Vec<_> = found.iter().map(|found| found.edge.hit).collect();
            let step = |(Found { edge, depth, count }, site): (Found, Site)| {
                Ok(Step {
                    caller: resolver.symbol(edge.user)?,
                    callee: resolver.symbol(edge.used)?,
                    depth,
                    possible: edge.is_possible,
                    site,
                    count,
                })
            };
            let calls = found.into_iter().zip(sites(snapshot, &hits)?).map(step).collect::<Result<_>>()?;
            let unresolved =
                if direction == "callees" { sites(snapshot, &resolver.uses(start).1)? } else { Vec::new() };
            let skipped = if direction == "callers" { resolver.blind_spots(resolver.name(start)) } else { Vec::new() };
            Ok(CallGraph { symbol: resolver.symbol(start)?, direction, calls, unresolved, skipped, truncated })
        })
    }
}

struct Search<'a> {
    resolver: &'a Resolver<'a>,
    task: &'a Task,
}

#[derive(Clone, Copy)]
struct Found {
    edge: Edge,
    depth: usize,
    count: usize,
}

impl Search<'_> {
    fn is_call(&self, edge: &Edge) -> bool {
        let is_handed_on =
            matches!(edge.hit.kind, SiteKind::Read | SiteKind::Text) && self.resolver.kind(edge.used).is_function();
        edge.hit.kind == SiteKind::Call
            || is_handed_on
            || edge.hit.kind == SiteKind::Type && self.resolver.call_of(edge.hit.file, edge.hit.expr).is_some()
    }

    /// Breadth first, with certain calls ahead of possible ones. Those are followed further only on request.
    fn outwards(
        &self,
        start: DefRef,
        callees: bool,
        max_depth: usize,
        through_possible: bool,
    ) -> Result<(Vec<Found>, bool)> {
        let (mut found, mut pairs) = (Vec::<Found>::new(), FxHashMap::default());
        let (mut pending, mut seen) = (VecDeque::from([(start, 1)]), rustc_hash::FxHashSet::from_iter([start]));
        while let Some((def, depth)) = pending.pop_front().filter(|_| seen.len() - pending.len() <= MAX_SYMBOLS) {
            self.task.check()?;
            let edges =
                if callees { self.resolver.uses(def).0 } else { self.resolver.users(&self.resolver.target(def)) };
            for mut edge in edges.into_iter().filter(|edge| self.is_call(edge)) {
                edge.user = if callees { def } else { edge.user };
                let position = *pairs.entry((edge.user, edge.used)).or_insert(found.len());
                if position == found.len() {
                    found.push(Found { edge, depth, count: 0 });
                }
                found[position].count += 1;
                let next = if callees { edge.used } else { edge.user };
                if depth < max_depth
                    && next.id != DefId::FILE
                    && (through_possible || !edge.is_possible)
                    && seen.insert(next)
                {
                    pending.push_back((next, depth + 1));
                }
            }
        }
        found.sort_by_key(|found| (found.edge.is_possible, found.depth));
        Ok((found, seen.len() - pending.len() > MAX_SYMBOLS))
    }

    /// The shortest chain of calls. It is sought from its end, where a call of any override counts.
    fn path(&self, start: DefRef, end: DefRef) -> Result<(Vec<Found>, bool)> {
        let mut truncated = false;
        for through_possible in [false, true] {
            let (found, stopped) = self.outwards(end, false, usize::MAX, through_possible)?;
            let step_from = |caller: DefRef| {
                let usable = found
                    .iter()
                    .filter(|found| found.edge.user == caller && (through_possible || !found.edge.is_possible));
                usable.min_by_key(|found| found.depth).copied()
            };
            let steps =
                std::iter::successors(step_from(start), |step| step_from(step.edge.used).filter(|_| step.depth > 1));
            let path: Vec<_> = steps.zip(1..).map(|(step, depth)| Found { depth, ..step }).collect();
            if !path.is_empty() {
                return Ok((path, false));
            }
            truncated = stopped;
        }
        Ok((Vec::new(), truncated))
    }
}

impl Report for CallGraph {
    const ROWS: &[&str] = &["calls", "unresolved"];

    fn render(&self, text: &mut Text) {
        let possible = self.calls.iter().filter(|step| step.possible).count();
        let noun = if self.direction == "path" { "step" } else { self.direction.trim_end_matches('s') };
        match self.direction == "path" && self.calls.is_empty() {
            true => text.line(format_args!("{}: no path of calls found", self.symbol)),
            false => text.line(format_args!(
                "{}: {}, {possible} possible",
                self.symbol,
                count(self.calls.len() - possible, noun)
            )),
        }
        if self.truncated {
            text.line(format_args!("not complete: the search stopped after {MAX_SYMBOLS} symbols"));
        }
        self.skipped.iter().take(5).for_each(|skipped| text.line(format_args!("not searched: {skipped}")));
        for Step { caller, callee, site, possible, count, .. } in &self.calls {
            let target =
                if self.direction == "callers" { String::new() } else { format!(" ({}:{})", callee.path, callee.line) };
            let times = if *count > 1 { format!(" x{count}") } else { String::new() };
            let arrow = if *possible { "may call" } else { "->" };
            text.row(format_args!(
                "{}:{} {} {arrow} {}{target}{times}",
                site.path, site.line, caller.qualified, callee.qualified
            ));
        }
        text.heading("callee unknown:");
        self.unresolved
            .iter()
            .for_each(|site| text.row(format_args!("{}:{}:{} {}", site.path, site.line, site.column, site.text)));
    }
}
