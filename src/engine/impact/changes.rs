//! From a git diff to the symbols that it touches, deleted ones included.

use std::ops::Range;

use super::Impact;
use crate::base::error::Result;
use crate::base::text::Lines;
use crate::engine::facts::{DefId, Facts, Outlined};
use crate::engine::git::{Change, Git};
use crate::engine::index::Source;
use crate::engine::lang::file_name;
use crate::engine::resolve::DefRef;

impl Impact<'_, '_> {
    /// Adds all that differs between a revision and the work tree.
    pub fn add_changes_since(&mut self, revision: &str) -> Result<()> {
        let git = Git::of_project(&self.resolver.snapshot.root)?;
        let commit = git.commit(revision)?;
        git.changes_since(&commit)?.iter().try_for_each(|change| self.add_change(&git, &commit, change))
    }

    fn add_change(&mut self, git: &Git, commit: &str, change: &Change) -> Result<()> {
        let (resolver, snapshot) = (self.resolver, self.resolver.snapshot);
        let file = snapshot.find(&change.path);
        let is_readable = file.is_none_or(|file| snapshot.file(file).language().is_some());
        let Some(language) = snapshot.language_of(&change.path).filter(|_| is_readable) else {
            self.add_other_file(&change.path);
            return Ok(());
        };
        if let Some(file) = file {
            if change.hunks.is_empty() {
                // Git shows no lines for what it takes to be binary, such as UTF-16.
                self.add_path(&change.path);
            }
            let (text, facts) = (snapshot.text(file)?, resolver.facts(file));
            let touched = touched(&text, facts, change.hunks.iter().map(|hunk| hunk.new.clone()));
            touched.into_iter().for_each(|entry| {
                self.reach(DefRef { file, id: entry.map_or(DefId::FILE, |entry| entry.def) }, None, false)
            });
        }
        if change.hunks.iter().all(|hunk| hunk.old.is_empty()) {
            return Ok(());
        }
        let old = Source::parse(
            &change.path,
            language,
            &git.bytes(&["cat-file", "blob", &format!("{commit}:./{}", change.path)])?,
        );
        let old_facts = old.facts();
        for entry in touched(&old.text, &old_facts, change.hunks.iter().map(|hunk| hunk.old.clone())) {
            let survivor = file.and_then(|file| {
                let (facts, Some(entry)) = (resolver.facts(file), entry) else {
                    return Some(DefRef { file, id: DefId::FILE });
                };
                let is_same = |now: &&Outlined| {
                    facts.def_name(now.def) == old_facts.def_name(entry.def)
                        && facts.qualified(now) == old_facts.qualified(entry)
                };
                Some(DefRef { file, id: facts.outline.iter().find(is_same)?.def })
            });
            match (survivor, entry) {
                (Some(survivor), _) => self.reach(survivor, None, false),
                (None, Some(entry)) => {
                    self.add_mentions(old_facts.def_name(entry.def));
                    // Its class now inherits or lacks it.
                    let outer = old_facts.parent(entry).map(|outer| old_facts.def_name(outer.def));
                    outer
                        .filter(|_| old_facts.def_name(entry.def).starts_with("__"))
                        .inspect(|outer| self.add_mentions(outer));
                }
                (None, None) => {}
            }
        }
        if file.is_none() {
            self.add_importers_of_deleted(&change.path);
        }
        Ok(())
    }

    /// What is gone cannot be resolved, so every place that spells its name counts.
    fn add_mentions(&mut self, name: &str) {
        let resolver = self.resolver;
        for file in resolver.snapshot.mentioning(name) {
            let (facts, name) = (resolver.facts(file), resolver.facts(file).find_name(name));
            let uses = facts.exprs.iter().filter(|expr| expr.is_occurrence() && Some(expr.name()) == name);
            uses.for_each(|expr| self.reach(resolver.around(file, expr.at), None, true));
        }
    }

    fn add_importers_of_deleted(&mut self, path: &str) {
        let stem = file_name(path).split('.').next().unwrap_or_default();
        let is_folders = ["__init__", "index", "mod"].contains(&stem);
        let word = if is_folders { file_name(crate::engine::lang::folder_of(path)) } else { stem };
        for (file, ..) in self.resolver.snapshot.sources("") {
            let facts = self.resolver.facts(file);
            let modules = facts.exprs.iter().filter(|expr| {
                expr.op() == crate::engine::facts::Op::Module || expr.role() == crate::engine::facts::Role::Import
            });
            if modules
                .map(|expr| facts.name(expr.name()))
                .any(|specifier| specifier.split(['.', '/', ' ']).any(|part| part == word))
            {
                self.reach(DefRef { file, id: DefId::FILE }, None, true);
            }
        }
    }
}

/// The innermost symbols on some lines; `None` stands for code outside any.
fn touched<'a>(text: &str, facts: &Facts<'a>, ranges: impl Iterator<Item = Range<u32>>) -> Vec<Option<&'a Outlined>> {
    let lines = Lines::new(text);
    let mut found = Vec::new();
    for span in ranges.flat_map(|range| range.map_while(|line| lines.span(line))) {
        let code = text[span.clone()].trim_start();
        let is_comment = ["# ", "//", "/*", "* "].iter().any(|start| code.starts_with(start))
            || ["", "#", "*", "*/"].contains(&code);
        let innermost = facts.symbol_around((span.end - code.len()) as u32);
        // In a function or a value, what looks like a comment may be inside a string.
        if !is_comment || innermost.is_some_and(|entry| !facts.def(entry.def).kind().is_class() && !code.is_empty()) {
            let starting = facts
                .outline
                .iter()
                .filter(|entry| span.contains(&(facts.def(entry.def).at as usize)) && facts.is_symbol(entry));
            found.extend(starting.map(Some).chain([innermost]));
        }
    }
    found.dedup_by_key(|entry| entry.map(|entry| entry.def));
    found
}
