//! What a name means: through scopes, imports and modules.

use std::rc::Rc;

use super::types::{Env, Ty};
use super::{DefRef, Resolver};
use crate::engine::facts::{DefId, ExprId, Flags, Kind, Op, Role, STAR, ScopeId, ScopeKind};
use crate::engine::index::FileId;
use crate::engine::lang::{Place, folder_of};

/// All that a name may mean at one place.
#[derive(Clone, Default)]
pub struct Meaning<'s> {
    /// Definitions, with imports followed to their ends.
    pub(super) found: Vec<Found<'s>>,
    /// What is no definition: modules, and what libraries have.
    pub(super) others: Vec<Ty<'s>>,
    /// The type that a check has narrowed the value to.
    pub(super) narrowed: Option<Ty<'s>>,
    /// It may also mean something that could not be worked out.
    pub unsure: bool,
    /// It means just one of the definitions, and which is not known.
    pub ambiguous: bool,
    /// An import gave the definition another name on the way.
    pub aliased: bool,
    /// Nothing defines the name.
    pub unbound: bool,
    /// It is a member of a library's type, which a project's type may extend or implement.
    pub overridable: bool,
}

#[derive(Clone)]
pub(super) struct Found<'s> {
    pub def: DefRef,
    pub env: Env<'s>,
    /// Whether it was reached through a value, which is then its receiver.
    pub is_bound: bool,
}

impl<'s> Meaning<'s> {
    pub(super) fn unsure() -> Meaning<'s> {
        Meaning { unsure: true, ..Meaning::default() }
    }

    pub(super) fn of(other: Ty<'s>) -> Meaning<'s> {
        if other == Ty::Unknown { Meaning::unsure() } else { Meaning { others: vec![other], ..Meaning::default() } }
    }

    pub fn defs(&self) -> impl Iterator<Item = DefRef> {
        self.found.iter().map(|found| found.def)
    }

    /// The modules that it means.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.others.iter().filter_map(|other| if let Ty::Module(place) = other { Some(place) } else { None })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.found.is_empty() && self.others.is_empty()
    }

    pub(super) fn absorb(&mut self, other: Meaning<'s>) {
        self.found.extend(other.found);
        self.others.extend(other.others);
        self.narrowed = self.narrowed.take().or(other.narrowed);
        self.unsure |= other.unsure;
        self.ambiguous |= other.ambiguous;
        self.aliased |= other.aliased;
        self.unbound |= other.unbound;
        self.overridable |= other.overridable;
    }
}

/// A name being looked for.
#[derive(Clone, Copy)]
pub(super) struct Query<'s> {
    pub name: &'s str,
    pub role: Role,
    pub from: FileId,
}

impl<'s> Resolver<'s> {
    /// What an occurrence of a name means.
    pub fn meaning(&self, file: FileId, id: ExprId) -> Rc<Meaning<'s>> {
        self.try_meaning(file, id).unwrap_or_else(|| Rc::new(Meaning::unsure()))
    }

    fn try_meaning(&self, file: FileId, id: ExprId) -> Option<Rc<Meaning<'s>>> {
        self.memo(&self.meanings, (file, id), || {
            let (facts, expr) = (self.facts(file), self.facts(file).expr(id));
            let query = Query {
                name: if expr.has_name() { facts.name(expr.name()) } else { "" },
                role: expr.role(),
                from: file,
            };
            let mut meaning = match expr.op() {
                Op::Name => self.lookup(expr.scope(), id, query),
                Op::Member => self.member(&self.infer(file, expr.operand()), query),
                Op::Key => {
                    let &[receiver, bare] = facts.list(facts.expr(expr.operand())) else {
                        return Rc::new(Meaning::unsure());
                    };
                    let receiver = self.infer(file, receiver);
                    let member = self.member(&receiver, query);
                    let is_settled =
                        !member.found.is_empty() || matches!(receiver, Ty::Foreign(..)) && expr.role() == Role::Write;
                    let bare = (!is_settled)
                        .then(|| self.lookup(facts.expr(bare).scope(), id, Query { role: Role::Read, ..query }));
                    match bare {
                        Some(bare) if receiver == Ty::Unknown && expr.role() == Role::Write => {
                            Meaning { unsure: true, ambiguous: true, ..bare }
                        }
                        Some(bare) if !bare.found.is_empty() => bare,
                        _ => member,
                    }
                }
                Op::Keyword => self.keyword(file, expr.operand(), query),
                Op::Text => self.dotted_path(file, id),
                Op::Stray => Meaning::unsure(),
                _ => Meaning::of(self.infer(file, id)),
            };
            if self.rules(file).overloads && meaning.found.len() > 1 {
                self.choose_overload(&mut meaning, file, id);
            }
            Rc::new(meaning)
        })
    }

    /// What a bare name would mean in a scope, just before the expression `at`.
    pub fn meaning_in(&self, file: FileId, scope: ScopeId, at: ExprId, name: &'s str, role: Role) -> Meaning<'s> {
        self.lookup(scope, at, Query { name, role, from: file })
    }

    fn lookup(&self, start: ScopeId, at: ExprId, query: Query<'s>) -> Meaning<'s> {
        let (file, rules) = (query.from, self.rules(query.from));
        let facts = self.facts(file);
        let name = facts.find_name(query.name);
        let (mut scope, mut is_in_function, mut unsure) = (start, false, false);
        loop {
            let record = facts.scope(scope);
            let is_class = record.kind() == ScopeKind::Class;
            let is_visible = |id: &DefId| {
                let def = facts.def(*id);
                let is_member = is_class && def.kind() != Kind::TypeParameter && !def.is(Flags::IMPLICIT);
                let is_defined_yet =
                    def.visible_from <= at || !(def.is(Flags::SHADOWING) || is_member && rules.rebinds);
                !def.is(Flags::MEMBER_ONLY)
                    && !(is_member && (is_in_function || rules.implicit_receiver))
                    && is_defined_yet
            };
            let mut defs: Vec<_> =
                name.map_or(&[][..], |name| facts.defs_named(scope, name)).iter().copied().filter(is_visible).collect();
            // A closure may run at any time; other functions run once their module has.
            if !is_in_function
                || record.kind() != ScopeKind::Function
                || defs.iter().any(|&id| facts.def(id).is(Flags::SHADOWING))
            {
                self.keep_reaching(file, &mut defs, if is_in_function { ExprId(u32::MAX) } else { at }, query.role);
            }
            let mut meaning = self.follow(file, &defs, query);
            let owner = DefRef { file, id: record.owner };
            if meaning.is_empty() && is_class && rules.implicit_receiver && !self.is_being_derived(owner) {
                meaning = self.inherited(owner, query);
            }
            if meaning.is_empty() && record.kind() == ScopeKind::Module {
                meaning.absorb(self.around_module(owner, query));
            } else if rules.overloads
                && record.kind() == ScopeKind::Module
                && defs.iter().any(|&id| facts.def(id).kind().is_function())
            {
                // Other files may add overloads.
                let mut others = self.declared_in(&Place::Namespace(self.namespace(owner).into()), query);
                others.found.retain(|found| found.def.file != file);
                meaning.absorb(others);
            }
            if meaning.is_empty() {
                meaning.absorb(self.through_stars(file, scope, query));
            }
            if !meaning.is_empty() || meaning.unsure && !defs.is_empty() {
                return meaning;
            }
            unsure |= meaning.unsure;
            if scope == ScopeId::FILE
                || rules.sealed_modules && record.kind() == ScopeKind::Module && query.role != Role::Macro
            {
                break;
            }
            is_in_function |= record.kind() == ScopeKind::Function || is_class && rules.rebinds;
            scope = record.parent;
        }
        let mut meaning = self.unbound(query);
        meaning.unsure |= unsure;
        meaning
    }

    /// Keeps the definitions whose value can hold at `at`.
    fn keep_reaching(&self, file: FileId, defs: &mut Vec<DefId>, at: ExprId, role: Role) {
        if defs.len() < 2 {
            return;
        }
        let (facts, rules) = (self.facts(file), self.rules(file));
        let replaces = |id: &DefId| {
            let def = facts.def(*id);
            let is_final = rules.rebinds && def.visible_from <= at && !def.is(Flags::CONDITIONAL);
            (def.is(Flags::SHADOWING) || is_final) && (def.kind() == Kind::Import || (rules.admits)(role, def.kind()))
        };
        let Some(last) = defs.iter().copied().rfind(replaces).map(|id| (id, facts.def(id))) else { return };
        defs.retain(|&id| {
            let def = facts.def(id);
            let is_overload = def.kind().is_function() && last.1.kind().is_function();
            let is_later = id > last.0 && (def.visible_from <= at || def.is(Flags::REPEATED));
            id == last.0 || is_overload || is_later && !last.1.is(Flags::SHADOWING)
        });
    }

    /// Turns definitions into a meaning: imports are followed, and what the role cannot mean is dropped.
    pub(super) fn follow(&self, file: FileId, defs: &[DefId], query: Query<'s>) -> Meaning<'s> {
        let (facts, mut meaning) = (self.facts(file), Meaning::default());
        for &id in defs {
            let def = facts.def(id);
            if def.kind() != Kind::Import {
                meaning.found.push(Found { def: DefRef { file, id }, env: Env::default(), is_bound: false });
                continue;
            }
            // An import that is being followed cannot be its own source, as in `use log::log`.
            let Some(imported) = self.try_meaning(file, def.value) else {
                meaning.unsure |= self.depth.get() >= super::MAX_DEPTH;
                continue;
            };
            let mut imported = (*imported).clone();
            let source = facts.expr(def.value);
            let is_passing = |name| facts.name(name) == "default";
            imported.aliased |=
                source.has_name() && source.name() != def.name && !is_passing(source.name()) && !is_passing(def.name);
            if def.is(Flags::NARROWING) && def.ty.is_some() {
                imported.narrowed = Some(self.infer(file, def.ty).instance());
            }
            meaning.absorb(imported);
        }
        let admits = self.rules(query.from).admits;
        meaning.found.retain(|found| admits(query.role, self.kind(found.def)));
        meaning
    }

    /// What a module's code sees without importing it: other parts of its package or namespace, and crates.
    fn around_module(&self, module: DefRef, query: Query<'s>) -> Meaning<'s> {
        let (rules, path) = (self.rules(module.file), self.path(module.file));
        let place = match module.id {
            _ if self.is_prelude(module.file) => None,
            _ if rules.sealed_modules => {
                (rules.unbound)(&self.workspace, path, query.name).filter(|_| query.role == Role::Type)
            }
            DefId::FILE => (rules.surroundings)(path, self.name(module)).filter(|place| !self.is_global(place)),
            _ if rules.open_namespaces => Some(Place::Namespace(self.namespace(module).into())),
            _ => return self.container_member(module, query),
        };
        match place {
            Some(place) if rules.sealed_modules => Meaning::of(self.module_value(place, query.name)),
            Some(place) => self.declared_in(&place, query),
            None => Meaning::default(),
        }
    }

    fn is_global(&self, place: &Place) -> bool {
        matches!(place, Place::Namespace(name) if name.is_empty())
    }

    /// A name that no scope and no import has.
    fn unbound(&self, query: Query<'s>) -> Meaning<'s> {
        let (rules, path) = (self.rules(query.from), self.path(query.from));
        let mut meaning = Meaning::default();
        if query.role == Role::Macro {
            // Macros have textual scope, which is close to the whole project's.
            let macros = self.symbols_named(query.name, query.from).filter(|&def| self.kind(def) == Kind::Macro);
            let shared = |def: &DefRef| {
                self.path(def.file).split('/').zip(path.split('/')).take_while(|(left, right)| left == right).count()
            };
            let macros: Vec<_> = macros.collect();
            let nearest = macros.iter().map(shared).max();
            macros
                .iter()
                .filter(|def| Some(shared(def)) == nearest)
                .for_each(|def| meaning.absorb(self.follow(def.file, &[def.id], query)));
        } else if let Some(Place::Namespace(own)) =
            (rules.surroundings)(path, self.facts(query.from).def_name(DefId::FILE))
        {
            let outwards = own.rmatch_indices('.').map(|(dot, _)| &own[..dot]).filter(|_| !rules.closed).chain([""]);
            let mut found = outwards.map(|namespace| self.declared_in(&Place::Namespace(namespace.into()), query));
            meaning =
                found.find(|meaning| !meaning.is_empty()).filter(|_| !self.is_prelude(query.from)).unwrap_or_default();
        }
        if meaning.is_empty() {
            meaning = self.in_prelude(query);
        }
        if !meaning.is_empty() {
            return meaning;
        }
        match (rules.unbound)(&self.workspace, path, query.name).filter(|_| !rules.sealed_modules) {
            Some(place) => Meaning::of(self.module_value(place, query.name)),
            // Where names can come from unseen, only a type's or module's is safely taken for a library's.
            None if rules.closed || query.role == Role::Type => {
                Meaning { unbound: true, ..Meaning::of(Ty::Outside(query.name, "")) }
            }
            None => Meaning { unbound: true, others: vec![Ty::Unknown], ..Meaning::default() },
        }
    }

    pub(super) fn in_prelude(&self, query: Query<'s>) -> Meaning<'s> {
        let prelude = self.prelude_for(query.from);
        let facts = self.facts(prelude);
        self.follow(
            prelude,
            facts.find_name(query.name).map_or(&[], |name| facts.defs_named(ScopeId::FILE, name)),
            query,
        )
    }

    pub(super) fn module_value(&self, place: Place, name: &'s str) -> Ty<'s> {
        match place {
            Place::Outside => Ty::Outside(name, ""),
            Place::Unknown => Ty::Unknown,
            place => Ty::Module(place),
        }
    }

    /// Follows the imports of all names from a scope, and theirs in turn.
    fn through_stars(&self, file: FileId, scope: ScopeId, query: Query<'s>) -> Meaning<'s> {
        let (mut pending, mut next, mut fallback) = (vec![(file, scope)], 0, Meaning::default());
        while let Some(&(file, scope)) = pending.get(next) {
            let facts = self.facts(file);
            let stars = facts.find_name(STAR).map_or(&[][..], |star| facts.defs_named(scope, star));
            let hidden = if (file, next) == (query.from, 0) && query.role != Role::Implicit {
                Flags::MEMBER_ONLY
            } else {
                Flags::PRIVATE
            };
            let stars = stars
                .iter()
                .rev()
                .map(|&star| facts.def(star))
                .filter(|star| !star.is(hidden) || file == query.from && hidden == Flags::PRIVATE);
            next += 1;
            let mut found = Meaning::default();
            // One that is being worked out cannot supply a name on its own path.
            for source in stars
                .filter(|star| !matches!(self.types.borrow().get(&(file, star.value)), Some(None)))
                .collect::<Vec<_>>()
            {
                for source in self.infer(file, source.value).alternatives() {
                    let scopes = self.scopes_of(source);
                    let mut meaning = match source {
                        Ty::Outside(..) => Meaning::default(),
                        Ty::Module(place) if scopes.is_empty() => self.declared_in(place, query),
                        _ if scopes.is_empty() => Meaning {
                            unsure: *source == Ty::Unknown,
                            found: self.member(source, query).found,
                            ..Meaning::default()
                        },
                        _ => Meaning::default(),
                    };
                    for (file, scope) in scopes {
                        meaning.absorb(self.exported(file, scope, query, Flags::UNLISTED));
                        if fallback.is_empty() && self.rules(file).sealed_modules {
                            // A module's private names are open to those below it.
                            fallback.absorb(self.exported(file, scope, query, Flags::empty()));
                        }
                        if !pending.contains(&(file, scope)) {
                            pending.push((file, scope));
                        }
                    }
                    if !meaning.is_empty() && self.rules(file).rebinds {
                        return meaning;
                    }
                    if meaning.is_empty() { fallback.unsure |= meaning.unsure } else { found.absorb(meaning) }
                }
            }
            // Several of one scope may have the name, each under its own `cfg`.
            if !found.is_empty() {
                return found;
            }
        }
        fallback.unsure &= fallback.is_empty();
        fallback
    }

    /// The scopes that make up a module which is a file or a part of one.
    fn scopes_of(&self, module: &Ty<'s>) -> Vec<(FileId, ScopeId)> {
        match module {
            Ty::Module(Place::File(path)) => self.indexed(path).map(|file| (file, ScopeId::FILE)).into_iter().collect(),
            Ty::Container(def) => {
                let (facts, own) = (self.facts(def.file), self.def(*def));
                let parts = facts.defs_named(own.scope, own.name).iter().map(|&id| facts.def(id));
                parts
                    .filter(|part| part.kind().is_container())
                    .filter_map(|part| Some((def.file, part.body()?)))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn indexed(&self, path: &str) -> Option<FileId> {
        self.snapshot.find(path).filter(|&file| self.snapshot.file(file).language().is_some())
    }

    /// What a module's own scope offers to others under a name.
    fn exported(&self, file: FileId, scope: ScopeId, query: Query<'s>, hidden: Flags) -> Meaning<'s> {
        let facts = self.facts(file);
        let Some(name) = facts.find_name(query.name) else { return Meaning::default() };
        let is_offered = |id: &DefId| {
            !facts.def(*id).is(hidden)
                && (!facts.def(*id).is(Flags::PRIVATE) || file == query.from && scope != ScopeId::FILE)
        };
        let mut defs: Vec<_> = facts.defs_named(scope, name).iter().copied().filter(is_offered).collect();
        self.keep_reaching(file, &mut defs, ExprId(u32::MAX), query.role);
        self.follow(file, &defs, query)
    }

    fn container_member(&self, container: DefRef, query: Query<'s>) -> Meaning<'s> {
        self.scope_member(&Ty::Container(container), query)
    }

    fn scope_member(&self, module: &Ty<'s>, query: Query<'s>) -> Meaning<'s> {
        let (scopes, mut meaning) = (self.scopes_of(module), Meaning::default());
        scopes.iter().for_each(|&(file, scope)| meaning.absorb(self.exported(file, scope, query, Flags::empty())));
        for (file, scope) in scopes.into_iter().take(if meaning.is_empty() { usize::MAX } else { 0 }) {
            meaning.absorb(self.through_stars(file, scope, query));
        }
        meaning
    }

    /// A member of a module of any sort.
    pub(super) fn module_member(&self, module: &Ty<'s>, query: Query<'s>) -> Meaning<'s> {
        let mut meaning = self.scope_member(module, query);
        let Ty::Module(place) = module else { return if meaning.is_empty() { Meaning::unsure() } else { meaning } };
        meaning.absorb(self.declared_in(place, query));
        if !meaning.is_empty() {
            return meaning;
        }
        let rules = self.rules(query.from);
        let inner = match place {
            Place::File(parent) | Place::Folder(parent) => (rules.submodule)(&self.workspace, parent, query.name),
            Place::Namespace(parent) => (rules.submodule)(&self.workspace, parent, query.name).or_else(|| {
                let inner = format!("{parent}.{}", query.name);
                (!self.snapshot.mentioning(inner.trim_start_matches('.')).is_empty() && !parent.is_empty())
                    .then(|| Place::Namespace(inner.into()))
            }),
            _ => None,
        };
        match inner {
            Some(Place::Outside) => self.member(&Ty::Outside("", ""), query),
            Some(place) => Meaning::of(self.module_value(place, query.name)),
            // A project may add to the standard library's namespace.
            None if rules.prototypes => {
                Some(self.in_prelude(query)).filter(|known| !known.is_empty()).unwrap_or_else(Meaning::unsure)
            }
            // Exported macros land at the top of their crate, wherever they are written.
            None if rules.sealed_modules && matches!(query.role, Role::Macro | Role::Import) => {
                Some(self.unbound(Query { role: Role::Macro, ..query }))
                    .filter(|found| !found.found.is_empty())
                    .unwrap_or_else(Meaning::unsure)
            }
            None => Meaning::unsure(),
        }
    }

    /// The definitions of a name in a package or namespace, which many files may add to.
    pub(super) fn declared_in(&self, place: &Place, query: Query<'s>) -> Meaning<'s> {
        let mut meaning = Meaning::default();
        if !matches!(place, Place::Package(..) | Place::Namespace(_)) {
            return meaning;
        }
        let top_level = self.memo(&self.top_level, (self.rules(query.from).family, query.name), || {
            let with_namespace = |def: DefRef| {
                let scope = self.facts(def.file).scope(self.def(def).scope);
                let is_shared = scope.kind() == ScopeKind::Module && !self.def(def).is(Flags::PRIVATE);
                is_shared.then(|| (self.namespace(DefRef { id: scope.owner, ..def }), def))
            };
            self.symbols_named(query.name, query.from).filter_map(with_namespace).collect()
        });
        for (namespace, def) in top_level.iter().flat_map(|all| all.iter()) {
            let is_inside = match place {
                Place::Package(folder, name) => {
                    folder_of(self.path(def.file)) == &**folder
                        && name.as_ref().map_or(!namespace.ends_with("_test"), |name| **name == **namespace)
                }
                Place::Namespace(name) => **name == **namespace,
                _ => false,
            };
            if is_inside {
                meaning.absorb(self.follow(def.file, &[def.id], query));
            }
        }
        meaning
    }

    /// The dotted name of a namespace, or of the one that a file declares.
    pub(super) fn namespace(&self, container: DefRef) -> String {
        if container.id == DefId::FILE {
            return self.name(container).to_owned();
        }
        let outer = self
            .namespace(DefRef { id: self.facts(container.file).scope(self.def(container).scope).owner, ..container });
        format!("{outer}.{}", self.name(container)).trim_matches('.').to_owned()
    }

    /// A word of a string, read as part of a path that starts at a module.
    fn dotted_path(&self, file: FileId, id: ExprId) -> Meaning<'s> {
        let (facts, word) = (self.facts(file), self.facts(file).expr(id));
        let query = Query { name: facts.name(word.name()), role: Role::Read, from: file };
        if !word.operand().is_some() {
            return match self.place(file, query.name) {
                place @ (Place::File(_) | Place::Folder(_)) => {
                    Meaning { unsure: true, ..Meaning::of(Ty::Module(place)) }
                }
                _ => Meaning::unsure(),
            };
        }
        let before = self.meaning(file, word.operand());
        let mut meaning = self.member(&self.value(&Meaning { unsure: false, ..(*before).clone() }), query);
        meaning.unsure |= meaning.is_empty();
        meaning
    }
}
