//! The graph of symbols and files, an edge at a time. None of it is stored.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{DefRef, Hit, Resolver, SiteKind, Target};
use crate::engine::facts::{DefId, ExprId, Kind, Op, Role, ScopeId};
use crate::engine::index::{FileId, Snapshot};
use crate::engine::lang::{Place, folder_of};

/// A use that links two symbols.
#[derive(Clone, Copy)]
pub struct Edge {
    /// The symbol around the use, or its file.
    pub user: DefRef,
    pub used: DefRef,
    pub hit: Hit,
    pub is_possible: bool,
}

impl<'s> Resolver<'s> {
    /// The innermost symbol around an offset, else the file.
    pub fn around(&self, file: FileId, offset: u32) -> DefRef {
        DefRef { file, id: self.facts(file).symbol_around(offset).map_or(DefId::FILE, |entry| entry.def) }
    }

    /// The uses of a target, without the other definitions in its family.
    pub fn users(&self, target: &Target<'s>) -> Vec<Edge> {
        let references = self.references(target);
        let hits = references
            .resolved
            .into_iter()
            .map(|hit| (hit, false))
            .chain(references.possible.into_iter().map(|hit| (hit, true)));
        let edge = |(hit, is_possible): (Hit, bool)| Edge {
            user: self.around(hit.file, hit.at),
            used: target.primary,
            hit,
            is_possible,
        };
        hits.filter(|(hit, _)| hit.expr.is_some()).map(edge).collect()
    }

    /// The symbols that a symbol or whole file uses, and the calls in it whose callee is unknown.
    pub fn uses(&self, user: DefRef) -> (Vec<Edge>, Vec<Hit>) {
        let (file, facts) = (user.file, self.facts(user.file));
        let span = facts
            .outlined(user.id)
            .filter(|_| user.id != DefId::FILE)
            .map_or(0..u32::MAX, |entry| entry.start..entry.end);
        let (mut edges, mut unknown) = (Vec::new(), Vec::new());
        for (expr, id) in facts
            .exprs
            .iter()
            .zip((0..).map(ExprId))
            .filter(|(expr, _)| expr.is_occurrence() && span.contains(&expr.at))
        {
            let meaning = self.meaning(file, id);
            let hit = Hit { file, at: expr.at, kind: expr.role().into(), expr: id, aliased: false };
            let mut symbols: Vec<_> = meaning
                .defs()
                .filter(|def| !self.is_prelude(def.file) && self.facts(def.file).outlined(def.id).is_some())
                .collect();
            // Overload signatures are one symbol.
            symbols.dedup_by_key(|def| (def.file, self.def(*def).scope, self.rules(file).overloads.then_some(def.id)));
            unknown.extend((symbols.is_empty() && meaning.unsure && hit.kind == SiteKind::Call).then_some(hit));
            let is_possible = meaning.ambiguous && symbols.len() > 1;
            edges.extend(symbols.into_iter().map(|used| Edge {
                user: self.around(file, expr.at),
                used,
                hit,
                is_possible,
            }));
        }
        edges.sort_by_key(|edge| edge.hit.at);
        (edges, unknown)
    }

    /// A class's direct bases, or the type and trait of an `impl`, where the project defines them.
    pub fn parents(&self, class: DefRef) -> Vec<DefRef> {
        let super::types::Ty::Tuple(bases) = self.bases(class) else { return Vec::new() };
        bases.iter().filter_map(|base| self.project_class(base)).collect()
    }

    /// The type that an `impl` is for.
    pub fn subject(&self, block: DefRef) -> Option<DefRef> {
        self.project_class(&self.receiver_in(block))
    }

    fn project_class(&self, value: &super::types::Ty<'s>) -> Option<DefRef> {
        let class = |value: &_| if let super::types::Ty::Instance(class, _) = value { Some(*class) } else { None };
        value
            .alternatives()
            .iter()
            .filter_map(class)
            .find(|class| !self.is_prelude(class.file) && !self.name(*class).is_empty())
    }

    /// What a file takes from other files: whole modules, and top-level definitions.
    pub fn dependencies(&self, file: FileId) -> Vec<DefRef> {
        let (facts, rules, path) = (self.facts(file), self.rules(file), self.path(file));
        let whole = |path: &str| self.indexed(path).map(|file| DefRef { file, id: DefId::FILE });
        let imports: FxHashSet<_> =
            facts.defs.iter().filter(|def| def.kind() == Kind::Import).map(|def| def.name).collect();
        let sees_others = (rules.surroundings)(path, facts.def_name(DefId::FILE)).is_some();
        let (mut found, mut seen) = (
            Vec::from_iter((rules.runs_first)(&self.workspace, path).and_then(|first| whole(&first))),
            FxHashSet::default(),
        );
        for (expr, id) in facts.exprs.iter().zip((0..).map(ExprId)) {
            let outer = facts.expr(if expr.op() == Op::Member { expr.operand() } else { ExprId::NONE });
            let may_leave_file = match expr.op() {
                Op::Module => true,
                Op::Member => {
                    expr.role() == Role::Import
                        || outer.op() == Op::Module
                        || outer.op() == Op::Name && imports.contains(&outer.name())
                        || rules.sealed_modules && outer.role() == Role::Type
                }
                Op::Name => {
                    expr.is_occurrence()
                        && (sees_others
                            || !facts.defs_named(ScopeId::FILE, expr.name()).is_empty()
                                && imports.contains(&expr.name())
                            || rules.sealed_modules && expr.role() != Role::Read)
                }
                Op::Text => expr.operand().is_some(),
                _ => false,
            };
            if may_leave_file
                && seen.insert((
                    expr.op() == Op::Name,
                    expr.name(),
                    outer.has_name().then(|| outer.name()),
                    expr.op() == Op::Text,
                ))
            {
                let meaning = self.meaning(file, id);
                found.extend(meaning.defs().filter(|&def| !self.is_prelude(def.file)));
                for place in meaning.places() {
                    match place {
                        Place::File(module) => found.extend(whole(module)),
                        Place::Package(folder, _) => found.extend(
                            self.snapshot
                                .sources(folder)
                                .filter(|(_, file, language)| {
                                    folder_of(&file.path) == &**folder && !(language.rules.is_test)(&file.path)
                                })
                                .filter_map(|(_, file, _)| whole(&file.path)),
                        ),
                        _ => {}
                    }
                }
            }
        }
        found.retain(|def| def.file != file);
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// [`Resolver::dependencies`] of many files, in parallel.
pub fn dependencies_of(snapshot: &Snapshot, files: &[FileId]) -> Vec<Vec<DefRef>> {
    /// Neighbouring files import the same things, so each resolver takes a long run of them.
    const RUN: usize = 400;
    let runs = files.par_chunks(RUN).map(|run| {
        let resolver = Resolver::new(snapshot);
        run.iter().map(|&file| resolver.dependencies(file)).collect::<Vec<_>>()
    });
    runs.flatten().collect()
}

/// For every file, the files that it depends on directly.
pub fn file_graph(snapshot: &Snapshot) -> std::sync::Arc<Vec<Vec<FileId>>> {
    let build = || {
        let files: Vec<_> = snapshot.sources("").map(|(file, ..)| file).collect();
        let mut graph = vec![Vec::new(); snapshot.file_count()];
        for (file, dependencies) in files.iter().zip(dependencies_of(snapshot, &files)) {
            graph[file.0 as usize] =
                dependencies.chunk_by(|left, right| left.file == right.file).map(|same| same[0].file).collect();
        }
        Ok(graph)
    };
    snapshot.remember("file graph".to_owned(), build).unwrap_or_default()
}
