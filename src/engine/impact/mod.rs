//! What a change may affect: symbols, and the tests that reach them. It errs toward including.

mod changes;

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::base::error::Result;
use crate::base::task::Task;
use crate::engine::facts::{DefId, Flags, Kind, Op, Role};
use crate::engine::index::{FileId, GENERATED_FOLDER, GENERATED_PAGE, Snapshot};
use crate::engine::lang::folder_of;
use crate::engine::resolve::{DefRef, Resolver, SiteKind, Target, file_graph};

/// A search outwards from what changed.
pub struct Impact<'r, 's> {
    resolver: &'r Resolver<'s>,
    /// In the order found, so nearest first.
    pub affected: Vec<Affected>,
    positions: FxHashMap<DefRef, usize>,
    /// Each test file, with the position in `affected` that brought it in.
    tests: BTreeMap<FileId, usize>,
    /// Why every test has to run, if so.
    pub doubt: Option<String>,
    /// Whether the search stopped early, so that more symbols are affected than are listed.
    pub is_truncated: bool,
}

pub struct Affected {
    /// A symbol, or a file's own top-level code.
    pub def: DefRef,
    /// The position of what it uses; `None` if it changed itself.
    pub cause: Option<usize>,
    /// Whether some step on the way is only possible.
    pub is_possible: bool,
}

/// Past this many steps of the resolver, a change reaches so much that all tests are the honest answer.
const MAX_STEPS: usize = 400_000;

/// The files that hold tests.
pub fn test_files(snapshot: &Snapshot) -> Vec<FileId> {
    let holds_tests =
        |&(id, file, language): &(FileId, &crate::engine::index::File, &crate::engine::lang::Language)| {
            let facts = || snapshot.facts(id);
            let has_inline_tests = || {
                language.rules.sealed_modules
                    && facts().outline.iter().any(|entry| facts().def(entry.def).is(Flags::TEST))
            };
            (language.rules.is_test)(&file.path) || has_inline_tests()
        };
    snapshot.sources("").filter(holds_tests).map(|(id, ..)| id).collect()
}

impl<'r, 's> Impact<'r, 's> {
    pub fn new(resolver: &'r Resolver<'s>) -> Impact<'r, 's> {
        Impact {
            resolver,
            affected: Vec::new(),
            positions: FxHashMap::default(),
            tests: BTreeMap::new(),
            doubt: None,
            is_truncated: false,
        }
    }

    pub fn add_symbol(&mut self, def: DefRef) {
        let is_symbol = self.resolver.facts(def.file).outlined(def.id).is_some();
        self.reach(
            if is_symbol { def } else { self.resolver.around(def.file, self.resolver.def(def).at) },
            None,
            false,
        );
    }

    /// Takes any part of a file, or of all files in a folder, to have changed.
    pub fn add_path(&mut self, path: &str) {
        for (file, entry) in self.resolver.snapshot.under(path) {
            if entry.language().is_none() {
                self.add_other_file(&entry.path);
                continue;
            }
            let facts = self.resolver.facts(file);
            let symbols = facts.outline.iter().filter(|entry| facts.is_symbol(entry)).map(|entry| entry.def);
            symbols.chain([DefId::FILE]).for_each(|id| self.reach(DefRef { file, id }, None, false));
        }
    }

    /// A manifest, data or anything else that code may read.
    fn add_other_file(&mut self, path: &str) {
        let name = crate::engine::lang::file_name(path).to_lowercase();
        let is_prose = name.ends_with(".rst")
            || ["license", "authors", "changelog", "readme", ".gitignore"].iter().any(|start| name.starts_with(start));
        if !(is_prose
            || path == GENERATED_PAGE
            || ["docs/", GENERATED_FOLDER].iter().any(|folder| path.starts_with(folder)))
        {
            self.give_up(format!("{path} changed, and lathe cannot tell what depends on it"));
        }
    }

    fn give_up(&mut self, reason: String) {
        self.doubt.get_or_insert(reason);
    }

    fn reach(&mut self, def: DefRef, cause: Option<usize>, is_possible: bool) {
        if self.positions.contains_key(&def) {
            return;
        }
        let position = self.affected.len();
        let is_possible = is_possible || cause.is_some_and(|cause| self.affected[cause].is_possible);
        self.positions.insert(def, position);
        self.affected.push(Affected { def, cause, is_possible });
        let (rules, path) = (self.resolver.rules(def.file), self.resolver.path(def.file));
        if (rules.is_test)(path) || self.resolver.def(def).is(Flags::TEST) {
            self.tests.entry(def.file).or_insert(position);
        } else if (rules.is_test_setup)(path) {
            let below =
                self.resolver.snapshot.sources(folder_of(path)).filter(|(_, file, _)| (rules.is_test)(&file.path));
            below.for_each(|(file, ..)| _ = self.tests.entry(file).or_insert(position));
        }
    }

    /// Follows uses outwards until nothing new is reached.
    pub fn spread(&mut self, task: &Task) -> Result<()> {
        let mut importers = None;
        let mut next = 0;
        while let Some(&Affected { def, .. }) = self.affected.get(next) {
            task.check()?;
            // Once all tests must run, further symbols are worth less of a wait.
            if self.resolver.steps() > MAX_STEPS / if self.doubt.is_some() { 8 } else { 1 } {
                self.is_truncated = true;
                self.give_up(format!("the change reaches more than {} symbols", self.affected.len()));
                break;
            }
            match def.id {
                DefId::FILE => self.spread_from_file(def.file, next, importers.get_or_insert_with(|| self.importers())),
                _ => self.spread_from_symbol(def, next),
            }
            next += 1;
        }
        Ok(())
    }

    fn importers(&self) -> Vec<Vec<FileId>> {
        let graph = file_graph(self.resolver.snapshot);
        let mut importers = vec![Vec::new(); graph.len()];
        for (file, dependencies) in (0..).map(FileId).zip(graph.iter()) {
            dependencies.iter().for_each(|dependency| importers[dependency.0 as usize].push(file));
        }
        importers
    }

    /// Top-level code runs in whatever imports its file.
    fn spread_from_file(&mut self, file: FileId, position: usize, importers: &[Vec<FileId>]) {
        let (resolver, importers) = (self.resolver, &importers[file.0 as usize]);
        let (rules, path) = (resolver.rules(file), resolver.path(file));
        importers.iter().for_each(|&file| self.reach(DefRef { file, id: DefId::FILE }, Some(position), false));
        if resolver.facts(file).defs.iter().any(|def| def.is(Flags::TEST)) {
            self.tests.entry(file).or_insert(position);
        }
        if importers.is_empty()
            && !resolver.language(file).is_test_code(path)
            && !(rules.is_test_setup)(path)
            && self.is_code(file)
        {
            self.give_up(format!("nothing imports {path}, so it is run or loaded in a way that lathe cannot follow"));
        }
    }

    /// Whether a file is a program's, and no document or example.
    fn is_code(&self, file: FileId) -> bool {
        let is_aside = self
            .resolver
            .path(file)
            .split('/')
            .any(|folder| ["docs", "doc", "examples", "benches", "benchmarks"].contains(&folder));
        let facts = self.resolver.facts(file);
        !is_aside
            && (facts.outline.is_empty() && facts.exprs.len() > 4
                || facts.outline.iter().any(|entry| facts.def(entry.def).kind() < Kind::Command))
    }

    fn spread_from_symbol(&mut self, def: DefRef, position: usize) {
        let resolver = self.resolver;
        let (facts, is_test_file) =
            (resolver.facts(def.file), (resolver.rules(def.file).is_test)(resolver.path(def.file)));
        let outer =
            facts.outlined(def.id).and_then(|entry| facts.parent(entry)).map(|outer| DefRef { id: outer.def, ..def });
        // The runner calls a test, and whoever inherits it is found through its class.
        if resolver.kind(def).is_function() && (is_test_file && resolver.name(def).to_lowercase().starts_with("test")) {
            return outer.into_iter().for_each(|class| self.reach(class, Some(position), false));
        }
        let target = resolver.target(def);
        let users: Vec<_> =
            resolver.users(&target).into_iter().filter(|edge| edge.hit.kind != SiteKind::Import).collect();
        users.iter().for_each(|edge| self.reach(edge.user, Some(position), edge.is_possible));
        for edge in
            users.iter().filter(|edge| edge.hit.kind == SiteKind::Call && resolver.rules(edge.user.file).dynamic)
        {
            // A call outside any function, or a decorator, runs when its file is imported.
            let facts = resolver.facts(edge.user.file);
            let mut around = facts
                .outlined(edge.user.id)
                .into_iter()
                .flat_map(|entry| facts.lineage(entry))
                .map(|entry| facts.def(entry.def));
            if !around.any(|outer| outer.kind().is_function() && outer.at < edge.hit.at) {
                self.reach(DefRef { id: DefId::FILE, ..edge.user }, Some(position), edge.is_possible);
            }
        }
        if self.is_run_unnamed(&target, users.is_empty()) {
            let class = resolver
                .owner(def)
                .map(|owner| if resolver.kind(owner) == Kind::Impl { resolver.subject(owner) } else { Some(owner) });
            let class = class.flatten().filter(|class| resolver.facts(class.file).outlined(class.id).is_some());
            let holder = class.or(outer.filter(|&outer| resolver.kind(outer) != Kind::Impl));
            self.reach(holder.unwrap_or(DefRef { id: DefId::FILE, ..def }), Some(position), true);
        }
    }

    /// Whether a symbol may run without anything naming it, so that whatever holds it counts as affected.
    fn is_run_unnamed(&self, target: &Target<'s>, is_unused: bool) -> bool {
        let (resolver, def) = (self.resolver, target.primary);
        let (facts, rules, name) = (resolver.facts(def.file), resolver.rules(def.file), target.name);
        let Some(entry) = facts.outlined(def.id) else { return true };
        let is_nested = facts.parent(entry).is_some_and(|outer| {
            facts.def(outer.def).kind().is_function() || facts.def(outer.def).kind().is_variable()
        });
        // A decorator that is a method of some object, or that leaves the function unused, registers it there.
        let decorators =
            facts.exprs.iter().zip(0..).filter(|(expr, _)| {
                expr.role() == Role::Call && (entry.start..resolver.def(def).at).contains(&expr.at)
            });
        let mut decorators =
            decorators.map(|(expr, id)| (expr, resolver.meaning(def.file, crate::engine::facts::ExprId(id))));
        let registers =
            |(expr, meaning): (&crate::engine::facts::Expr, std::rc::Rc<crate::engine::resolve::Meaning>)| {
                let is_projects = meaning.defs().any(|def| !resolver.is_prelude(def.file));
                is_unused && is_projects
                    || expr.op() == Op::Member
                        && (meaning.unsure || meaning.defs().any(|def| resolver.owner(def).is_some()))
            };
        let is_registered = rules.dynamic && !resolver.def(def).is(Flags::PROPERTY) && decorators.any(registers);
        let Some(_owner) = resolver.owner(def) else {
            let is_reflected = is_unused && rules.reflection.iter().any(|word| facts.find_name(word).is_some());
            return is_nested
                || is_registered
                || name == "main"
                || name == "init"
                || is_reflected
                || is_unused && self.is_never_imported(def.file);
        };
        let is_special = name.starts_with(['[', '~'])
            || name.starts_with("__") && name.ends_with("__")
            || name.starts_with("operator")
            || resolver.is_constructor(def);
        // A library may call any method of an object that it is handed.
        let is_dispatched = rules.dynamic && is_unused;
        is_nested
            || is_registered
            || is_special
            || is_dispatched
            || target.has_library_base && (is_unused || !rules.dynamic)
            || rules.dynamic && !resolver.kind(def).is_function()
    }

    /// In a language that loads modules by computed names, whether a file can only be reached that way.
    fn is_never_imported(&self, file: FileId) -> bool {
        let is_in_tests = self.resolver.language(file).is_test_code(self.resolver.path(file));
        let graph = || file_graph(self.resolver.snapshot);
        self.resolver.rules(file).dynamic
            && !is_in_tests
            && !graph().iter().any(|dependencies| dependencies.contains(&file))
    }

    /// The positions from this one back to what changed.
    pub fn chain(&self, position: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(position), |&position| self.affected[position].cause)
    }

    /// The test files to run, each with the position that explains it; all of them if there is doubt.
    pub fn tests(&self) -> Vec<(Arc<str>, Option<usize>)> {
        let snapshot = self.resolver.snapshot;
        let mut files: Vec<_> =
            self.tests.keys().copied().chain(self.doubt.iter().flat_map(|_| test_files(snapshot))).collect();
        files.sort_unstable();
        files.dedup();
        files.into_iter().map(|file| (snapshot.file(file).path.clone(), self.tests.get(&file).copied())).collect()
    }
}
