//! Sorting every occurrence of a name into resolved, possible and ruled out. None is dropped.

use rustc_hash::FxHashSet;

use super::meaning::Query;
use super::types::Ty;
use super::{DefRef, Meaning, Resolver, SiteKind, Target};
use crate::base::text;
use crate::engine::facts::{DefId, ESCAPED, Expr, ExprId, Flags, Kind, Op, Role, ScopeKind};
use crate::engine::index::{FileId, Skipped};
use crate::engine::lang::{MAX_SOURCE_BYTES, Place, file_name, folder_of};

/// A place where a name is spelled.
#[derive(Debug, Clone, Copy)]
pub struct Hit {
    pub file: FileId,
    pub at: u32,
    pub kind: SiteKind,
    /// The occurrence; [`ExprId::NONE`] for a definition.
    pub expr: ExprId,
    /// Whether it is spelled by an alias, which a rename of the definition leaves alone.
    pub aliased: bool,
}

/// Both lists are in the order of paths and offsets, and leave out the definition that was asked for.
#[derive(Default)]
pub struct References {
    pub resolved: Vec<Hit>,
    pub possible: Vec<Hit>,
    pub ruled_out: usize,
}

#[derive(PartialEq)]
enum Verdict {
    Resolved,
    Possible,
    RuledOut,
}

impl<'s> Resolver<'s> {
    pub fn references(&self, target: &Target<'s>) -> References {
        let mut references = References::default();
        let primary = target.primary;
        // Each name that the definition goes by, with the file that an alias is confined to.
        let mut names: Vec<(&'s str, Option<FileId>)> =
            vec![(target.name, self.is_local(primary).then_some(primary.file))];
        let class = self.owner(primary).filter(|_| self.is_constructor(primary)).map(|class| self.name(class));
        names.extend(class.filter(|&class| class != target.name).map(|class| (class, None)));
        let mut next = 0;
        while let Some(&(name, only_in)) = names.get(next) {
            next += 1;
            for file in only_in.map_or_else(|| self.mentioning(name, primary.file), |file| vec![file]) {
                for alias in self.sort_occurrences(target, file, name, &mut references) {
                    if !names.contains(&alias) && !names.contains(&(alias.0, None)) {
                        names.push(alias);
                    }
                }
            }
        }
        let own_place = (primary.file, self.def(primary).at);
        let mut taken = FxHashSet::from_iter([own_place]);
        for hits in [&mut references.resolved, &mut references.possible] {
            hits.sort_by_key(|hit| (hit.file, hit.at, !hit.expr.is_some()));
            hits.retain(|hit| taken.insert((hit.file, hit.at)));
        }
        references
    }

    /// Whether only its own file can name a definition.
    fn is_local(&self, def: DefRef) -> bool {
        let scope = self.facts(def.file).scope(self.def(def).scope).kind();
        matches!(scope, ScopeKind::Function | ScopeKind::Block)
            && !matches!(self.kind(def), Kind::Parameter | Kind::Macro)
    }

    /// Sorts the occurrences of one name in one file, and returns the aliases that the file gives to the target.
    fn sort_occurrences(
        &self,
        target: &Target<'s>,
        file: FileId,
        name: &'s str,
        references: &mut References,
    ) -> Vec<(&'s str, Option<FileId>)> {
        let (facts, mut imported) = (self.facts(file), Vec::new());
        let Some(name_id) = facts.find_name(name) else { return Vec::new() };
        let hit = |at, kind, expr, aliased| Hit { file, at, kind, expr, aliased: aliased || name != target.name };
        for (expr, id) in
            facts.exprs.iter().zip((0..).map(ExprId)).filter(|(expr, _)| expr.name() == name_id && expr.has_name())
        {
            if !matches!(expr.op(), Op::Module | Op::Builtin) && (expr.is_occurrence() || name != target.name) {
                let meaning = self.meaning(file, id);
                let verdict = self.verdict(target, file, id, &meaning);
                imported.extend(
                    (verdict != Verdict::RuledOut && matches!(expr.role(), Role::Import | Role::Implicit))
                        .then_some(id),
                );
                match verdict {
                    _ if !expr.is_occurrence() => {}
                    Verdict::Resolved => {
                        references.resolved.push(hit(expr.at, expr.role().into(), id, meaning.aliased))
                    }
                    Verdict::Possible => {
                        references.possible.push(hit(expr.at, expr.role().into(), id, meaning.aliased))
                    }
                    Verdict::RuledOut => references.ruled_out += usize::from(name == target.name),
                }
            } else if expr.op() == Op::Name {
                imported.push(id);
            }
        }
        let mut aliases = Vec::new();
        for (def, at) in facts.defs.iter().zip(0..).map(|(def, id)| (def, DefRef { file, id: DefId(id) })) {
            let is_import = def.kind() == Kind::Import && !def.is(Flags::NARROWING);
            if is_import
                && imported.contains(&def.value)
                && self.verdict(target, file, def.value, &self.meaning(file, def.value)) != Verdict::RuledOut
            {
                aliases.push((self.name(at), def.is(Flags::PRIVATE).then_some(file)));
                // `import name from` spells the name that the module's default has.
                if !def.is(Flags::IMPLICIT) && !facts.expr(def.value).is_occurrence() {
                    let own = self.name(at);
                    references
                        .resolved
                        .push(Hit { aliased: own != target.name, ..hit(def.at, SiteKind::Import, def.value, false) });
                }
            } else if def.name == name_id && name == target.name && !def.is(Flags::IMPLICIT) {
                let is_other_part = self.owner(at) == self.owner(target.primary) || self.owner(at).is_none();
                let kind = if def.kind().is_variable() && (is_other_part || def.is(Flags::CONDITIONAL)) {
                    SiteKind::Write
                } else {
                    SiteKind::Override
                };
                let is_its_constructor =
                    def.kind() == Kind::Constructor && self.owner(at).is_some_and(|class| target.defs.contains(&class));
                if target.defs.contains(&at) || is_its_constructor {
                    references.resolved.push(hit(def.at, kind, ExprId::NONE, false));
                } else if target.lookalikes.contains(&at) {
                    references.possible.push(hit(def.at, kind, ExprId::NONE, false));
                }
            }
        }
        aliases
    }

    fn verdict(&self, target: &Target<'s>, file: FileId, id: ExprId, meaning: &Meaning<'s>) -> Verdict {
        let expr = self.facts(file).expr(id);
        let is_ours = |def: DefRef| target.defs.contains(&def);
        if meaning.defs().any(is_ours) {
            return if meaning.ambiguous && !meaning.defs().all(is_ours) {
                Verdict::Possible
            } else {
                Verdict::Resolved
            };
        }
        if self.is_constructor(target.primary) && meaning.defs().any(|def| self.kind(def).is_class()) {
            return self.construction(target, file, id);
        }
        let is_overridden = meaning.overridable && target.has_library_base;
        let is_unseen = meaning.unbound && !self.rules(file).closed;
        let is_open = meaning.unsure || is_unseen || self.facts(file).is_damaged_at(expr.at);
        if is_overridden
            || meaning.defs().any(|def| target.lookalikes.contains(&def))
            || is_open && self.could_mean(target, file, expr)
        {
            return Verdict::Possible;
        }
        Verdict::RuledOut
    }

    /// Whether a use of a class's name runs the constructor that is the target.
    fn construction(&self, target: &Target<'s>, file: FileId, class: ExprId) -> Verdict {
        let call = self.call_of(file, class);
        let is_called = call.is_some() || self.facts(file).expr(class).role() == Role::Call;
        let Some(callable) = self.callable(&self.infer(file, class)).filter(|_| is_called) else {
            return Verdict::RuledOut;
        };
        let chosen = call.map_or_else(|| callable.overloads.clone(), |call| self.overloads_for(&callable, file, call));
        match chosen.iter().filter(|def| target.defs.contains(def)).count() {
            0 if !chosen.is_empty() || !callable.overloads.contains(&target.primary) => Verdict::RuledOut,
            ours if ours == chosen.len() && ours > 0 => Verdict::Resolved,
            _ => Verdict::Possible,
        }
    }

    /// Whether an occurrence that could not be worked out has a form that can name the target at all.
    fn could_mean(&self, target: &Target<'s>, file: FileId, expr: Expr) -> bool {
        let (primary, rules, facts) = (target.primary, self.rules(file), self.facts(file));
        let is_attached = self.def(primary).flags.contains(Flags::MEMBER_ONLY | Flags::STATIC);
        let (kind, is_member) = (self.kind(primary), is_attached || self.owner(primary).is_some());
        let is_top_level = self.facts(primary.file).scope(self.def(primary).scope).kind() == ScopeKind::Module;
        let is_reachable = file == primary.file || !self.def(primary).is(Flags::PRIVATE);
        if facts.is_damaged_at(expr.at) || expr.op() == Op::Stray {
            return is_member || is_top_level && is_reachable || file == primary.file;
        }
        match expr.op() {
            Op::Keyword => {
                kind == Kind::Parameter && self.could_call(target, file, expr.operand()) || kind == Kind::Field
            }
            Op::Name => {
                (is_top_level && is_reachable || is_member && (rules.implicit_receiver || kind == Kind::Variant))
                    && (rules.admits)(expr.role(), kind)
            }
            Op::Text if is_member => true,
            // A lone word reaches a module's function only from code that has hold of that module.
            Op::Text => {
                is_top_level && is_reachable && (expr.operand().is_some() || self.knows_module(file, primary.file))
            }
            _ if is_member && self.lacks_receiver(primary) => self.is_path(file, expr.operand()),
            _ if is_member => {
                (rules.admits_member)(expr.role(), kind) || kind != Kind::Field && self.is_path(file, expr.operand())
            }
            _ if !is_top_level || !is_reachable => false,
            _ if rules.dynamic
                && rules.closed
                && expr.role() != Role::Text
                && !self.is_path(file, expr.operand())
                && !self.escapes(target) =>
            {
                false
            }
            // Where modules are no values, only a path that was not understood can lead into one.
            _ if !rules.dynamic => {
                self.is_path(file, expr.operand()) && !matches!(self.infer(file, expr.operand()), Ty::Type(_))
            }
            _ => {
                !matches!(
                    self.infer(file, expr.operand()),
                    Ty::Instance(..) | Ty::Parameter(_) | Ty::Super(_) | Ty::Type(_)
                ) || self.is_literal_object(file, expr.operand())
            }
        }
    }

    /// Whether a method can only be called through its type, where methods name their receiver.
    fn lacks_receiver(&self, def: DefRef) -> bool {
        let has_receiver =
            self.inside(def, Kind::Parameter).first().is_some_and(|&first| self.def(first).is(Flags::RECEIVER));
        self.rules(def.file).sealed_modules && self.kind(def) == Kind::Method && !has_receiver
    }

    fn escapes(&self, target: &Target<'s>) -> bool {
        let (file, package) = (target.primary.file, self.facts(target.primary.file).def_name(DefId::FILE));
        let is_global = package.is_empty() && (self.rules(file).surroundings)(self.path(file), package).is_some();
        let escapes_in = |file: FileId| {
            let (facts, marker) = (self.facts(file), self.facts(file).find_name(ESCAPED));
            facts.exprs.iter().filter(|expr| expr.op() == Op::Member && Some(expr.name()) == marker).any(|marked| {
                let module = self.infer(file, marked.operand());
                let query = Query { name: target.name, role: Role::Import, from: file };
                let has_it = || self.member(&module, query).defs().any(|def| target.defs.contains(&def));
                marked.operand() == ExprId::ANY
                    || matches!(module, Ty::Module(_) | Ty::Container(_))
                        && (has_it() || self.rules(file).rebinds && self.is_above(&module, target.primary.file))
            })
        };
        *target
            .escapes
            .get_or_init(|| is_global || self.mentioning(ESCAPED, target.primary.file).into_iter().any(escapes_in))
    }

    /// Whether a module is a package that holds a file, which can then be reached from it.
    fn is_above(&self, module: &Ty<'s>, file: FileId) -> bool {
        let Ty::Module(Place::File(path) | Place::Folder(path)) = module else { return false };
        let is_package = !matches!(module, Ty::Module(Place::File(_))) || file_name(path).starts_with("__");
        is_package
            && self.path(file).starts_with(if self.snapshot.find(path).is_some() { folder_of(path) } else { path })
    }

    fn is_literal_object(&self, file: FileId, receiver: ExprId) -> bool {
        matches!(self.infer(file, receiver), Ty::Instance(class, _) if self.name(class).is_empty())
    }

    /// Whether a call may run the function that has the target as a parameter.
    fn could_call(&self, target: &Target<'s>, file: FileId, call: ExprId) -> bool {
        let facts = self.facts(file);
        let callee = facts.expr(call).operand();
        let owners: Vec<_> = target
            .defs
            .iter()
            .map(|&def| DefRef { id: self.facts(def.file).scope(self.def(def).scope).owner, ..def })
            .collect();
        let is_named = facts.expr(callee).has_name()
            && owners.iter().any(|&function| self.name(function) == facts.name(facts.expr(callee).name()));
        // A function that is handed on, or that takes `**kwargs`, may be called by any name.
        is_named
            || !matches!(self.infer(file, callee), Ty::Outside(..)) && facts.expr(callee).op() != Op::Member
            || self.callable(&self.infer(file, callee)).is_some()
    }

    fn is_path(&self, file: FileId, receiver: ExprId) -> bool {
        let expr = self.facts(file).expr(receiver);
        let is_module =
            self.infer(file, receiver).alternatives().iter().any(|ty| matches!(ty, Ty::Module(_) | Ty::Container(_)));
        let is_unknown_name = matches!(expr.op(), Op::Name | Op::Member)
            && self.meaning(file, receiver).found.is_empty()
            && (expr.op() == Op::Name && expr.is_occurrence() || expr.role() == Role::Type);
        is_module
            || is_unknown_name
            || expr.role() == Role::Type
            || expr.op() == Op::Module
            || !self.rules(file).closed && !self.rules(file).sealed_modules
    }

    /// Whether a file is, or names, the module that another file makes up.
    fn knows_module(&self, file: FileId, module: FileId) -> bool {
        let path = self.path(module);
        let stem = file_name(path).split('.').next().unwrap_or_default();
        let name = if stem.starts_with("__") || stem == "index" { file_name(folder_of(path)) } else { stem };
        let facts = self.facts(file);
        let is_held = |expr: &Expr| expr.is_occurrence() && expr.op() != Op::Keyword;
        let holds = |name| {
            facts.exprs.iter().zip(0..).any(|(expr, id)| {
                expr.name() == name
                    && is_held(expr)
                    && self
                        .meaning(file, ExprId(id))
                        .places()
                        .any(|place| matches!(place, Place::File(own) if **own == *path))
            })
        };
        file == module || facts.find_name(name).is_some_and(holds)
    }

    /// Every occurrence of a name that the project does not define. Those that mean a local or the like are ruled out.
    pub fn occurrences(&self, name: &str) -> References {
        let mut references = References::default();
        for file in self.snapshot.mentioning(name) {
            let (facts, name_id) = (self.facts(file), self.facts(file).find_name(name));
            for (expr, id) in facts
                .exprs
                .iter()
                .zip((0..).map(ExprId))
                .filter(|(expr, _)| expr.is_occurrence() && Some(expr.name()) == name_id)
            {
                let is_local =
                    expr.op() == Op::Name && self.meaning(file, id).defs().any(|def| !self.is_prelude(def.file));
                let hit = Hit { file, at: expr.at, kind: expr.role().into(), expr: id, aliased: false };
                match expr.op() {
                    _ if is_local => references.ruled_out += 1,
                    Op::Name | Op::Member
                        if !self.meaning(file, id).unsure
                            && self.meaning(file, id).defs().all(|def| self.is_prelude(def.file)) =>
                    {
                        references.resolved.push(hit)
                    }
                    _ => references.possible.push(hit),
                }
            }
        }
        [&mut references.resolved, &mut references.possible]
            .into_iter()
            .for_each(|hits| hits.sort_by_key(|hit| (hit.file, hit.at)));
        references
    }

    /// What is not indexed and may hold a reference: sources that spell the name or cannot be read.
    pub fn blind_spots(&self, name: &str) -> Vec<Skipped> {
        let may_hold = |skipped: &&Skipped| match self.snapshot.find(&skipped.path) {
            Some(_) => text::read_bytes(&self.snapshot.root.join(&*skipped.path), MAX_SOURCE_BYTES)
                .map_or(true, |bytes| text::decode(&bytes).contains(name)),
            None => skipped.reason.starts_with("unreadable"),
        };
        self.snapshot.skipped.iter().filter(may_hold).cloned().collect()
    }
}
