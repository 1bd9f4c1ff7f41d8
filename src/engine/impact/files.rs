//! How whole files come to run: by an import, or as a program.

use super::{Impact, test_files};
use crate::engine::facts::{DefId, Flags, Kind, PROGRAM};
use crate::engine::index::FileId;
use crate::engine::lang::LANGUAGES;
use crate::engine::resolve::{DefRef, FileGraph};

/// Folders of code that serves a project's developers, and is no part of its product.
const ASIDES: &[&str] = &["bench", "benches", "benchmarks", "doc", "docs", "example", "examples", "fuzz", "scripts"];

impl Impact<'_, '_> {
    fn graph(&self) -> &FileGraph {
        self.graph.get_or_init(|| FileGraph::of(self.resolver.snapshot))
    }

    /// Goes on from a file's top-level code, a program, or a symbol that nothing names.
    pub(super) fn spread_by_files(&mut self, position: usize) {
        let def = self.affected[position].def;
        let may_be_loaded = self.resolver.rules(def.file).dynamic && !self.is_test_code(def.file);
        if def.id == DefId::FILE {
            self.spread_from_file(def.file, position);
        } else if self.is_program(def) {
            self.spread_from_program(def.file, position);
        } else if may_be_loaded && self.graph().dependants(def.file).is_empty() {
            self.reach(DefRef { id: DefId::FILE, ..def }, Some(position), true);
        }
    }

    /// Top-level code runs in whatever imports its file.
    fn spread_from_file(&mut self, file: FileId, position: usize) {
        let (resolver, importers) = (self.resolver, self.graph().dependants(file).to_vec());
        let (rules, path, facts) = (resolver.rules(file), resolver.path(file), resolver.facts(file));
        importers.iter().for_each(|&file| self.reach(DefRef { file, id: DefId::FILE }, Some(position), false));
        if rules.inline_tests && facts.defs.iter().any(|def| def.is(Flags::TEST)) {
            self.tests.entry(file).or_insert(position);
        }
        if (rules.is_test)(path) || (rules.is_test_setup)(path) {
            return;
        }
        let mut top_level = facts.outline.iter().map(|entry| entry.def).chain(facts.program());
        if (rules.is_program)(path) || top_level.any(|id| self.is_program(DefRef { file, id })) {
            self.spread_from_program(file, position);
        } else if importers.is_empty() && self.is_code(file) {
            match self.is_aside(file) || self.is_test_code(file) {
                true => self.spread_from_program(file, position),
                false => {
                    self.give_up(format!("nothing imports {path}, so it is loaded in a way that lathe cannot follow"))
                }
            }
        }
    }

    /// Whether a definition is where a program starts.
    pub(super) fn is_program(&self, def: DefRef) -> bool {
        let name = self.resolver.name(def);
        name == PROGRAM || name == self.resolver.rules(def.file).entry_point && self.resolver.kind(def).is_function()
    }

    /// A program runs in the code that starts programs, and in tests that use none of the project's code.
    fn spread_from_program(&mut self, file: FileId, position: usize) {
        let resolver = self.resolver;
        let is_product = !self.is_aside(file) && !self.is_test_code(file);
        if (resolver.rules(file).is_test)(resolver.path(file)) || self.launched >= Some(is_product) {
            return;
        }
        self.launched = Some(is_product);
        for (rules, word) in LANGUAGES.iter().flat_map(|it| it.rules.launchers.iter().map(|word| (it.rules, word))) {
            let mut files = resolver.snapshot.mentioning(word);
            files
                .retain(|&file| resolver.rules(file).family == rules.family && (is_product || self.is_test_code(file)));
            self.add_mentions(word, files, Some(position));
        }
        for test in if is_product { test_files(resolver.snapshot) } else { Vec::new() } {
            if self.is_test_code(test) && self.graph().dependencies(test).iter().all(|&used| self.is_test_code(used)) {
                self.reach(DefRef { file: test, id: DefId::FILE }, Some(position), true);
            }
        }
    }

    pub(super) fn is_test_code(&self, file: FileId) -> bool {
        self.resolver.language(file).is_test_code(self.resolver.path(file))
    }

    fn is_aside(&self, file: FileId) -> bool {
        self.resolver.path(file).split('/').any(|folder| ASIDES.contains(&folder))
    }

    /// Whether a file can run, unlike a document.
    fn is_code(&self, file: FileId) -> bool {
        let facts = self.resolver.facts(file);
        facts.outline.is_empty() && facts.exprs.len() > 4
            || facts.outline.iter().any(|entry| facts.def(entry.def).kind() < Kind::Command)
    }
}
