//! What a member of a value means: through bases, `impl` blocks and smart pointers.

use std::rc::Rc;

use super::lookup::{Found, Meaning, Query};
use super::types::{Env, Ty};
use super::{DefRef, Resolver};
use crate::engine::facts::{DefId, Flags, Kind, Role};
use crate::engine::lang::{AWAITED, ELEMENT, INDEXED};

/// A class and all above it, in the order that members are looked for.
#[derive(Default)]
pub(super) struct Ancestry<'s> {
    /// Each with its type arguments, in terms of the first one's parameters.
    pub classes: Vec<(DefRef, Env<'s>)>,
    pub has_library_base: bool,
    pub has_unknown_base: bool,
}

/// A member that an `impl` block gives to a type.
#[derive(Clone)]
pub(super) struct Extension<'s> {
    pub member: DefRef,
    pub block: DefRef,
    /// The values that the block is for.
    pub subject: Ty<'s>,
    /// The type's own members come first, then those of traits, then the traits' defaults.
    rank: u8,
}

const MAX_ANCESTORS: usize = 100;
const MAX_DEREFS: usize = 5;

impl<'s> Resolver<'s> {
    /// The bases of a class, as values: for an `impl` its trait, and for a literal what its place expects.
    pub(super) fn bases(&self, class: DefRef) -> Ty<'s> {
        let facts = self.facts(class.file);
        let bases = self.def(class).body().map(|body| facts.scope(body).bases).filter(|bases| bases.is_some());
        match bases.map(|bases| self.infer(class.file, bases)) {
            Some(expected) if self.name(class).is_empty() && self.kind(class) == Kind::Struct => {
                Ty::Tuple([expected].into())
            }
            Some(bases) => bases.instance(),
            None => Ty::Tuple(Rc::default()),
        }
    }

    /// Whether a class's bases are being worked out, so that they cannot lend names to their own expressions.
    pub(super) fn is_being_derived(&self, class: DefRef) -> bool {
        let bases = self.def(class).body().map(|body| self.facts(class.file).scope(body).bases);
        bases.is_some_and(|bases| matches!(self.types.borrow().get(&(class.file, bases)), Some(None)))
    }

    pub(super) fn ancestry(&self, class: DefRef) -> Rc<Ancestry<'s>> {
        let alone = |has_unknown_base| Ancestry {
            classes: vec![(class, Env::default())],
            has_unknown_base,
            has_library_base: false,
        };
        let derive = || {
            let (facts, def, mut ancestry) = (self.facts(class.file), self.def(class), alone(false));
            // Declarations of one name in a scope merge, as interfaces do.
            let is_part = |part: &DefRef| {
                *part != class
                    && self.kind(*part).is_class()
                    && !self.name(class).is_empty()
                    && !self.rules(class.file).rebinds
            };
            let in_scope = || {
                facts
                    .defs_named(def.scope, def.name)
                    .iter()
                    .take(8)
                    .map(|&id| DefRef { id, ..class })
                    .filter(is_part)
                    .collect()
            };
            let parts: Vec<_> = if def.is(Flags::PARTIAL) { self.other_parts(class) } else { in_scope() };
            let own = self.type_parameters(class).into_iter().map(Ty::Parameter);
            ancestry.classes.extend(
                parts.iter().map(|&part| (part, self.type_parameters(part).into_iter().zip(own.clone()).collect())),
            );
            for bases in parts.into_iter().chain([class]).map(|part| self.bases(part)) {
                let Ty::Tuple(bases) = bases else { return Rc::new(alone(true)) };
                bases.iter().flat_map(Ty::alternatives).for_each(|base| self.inherit(&mut ancestry, base));
            }
            Rc::new(ancestry)
        };
        self.memo(&self.ancestries, class, derive).unwrap_or_else(|| Rc::new(alone(true)))
    }

    /// The other definitions that add to a partial class.
    pub(super) fn other_parts(&self, class: DefRef) -> Vec<DefRef> {
        let dotted = self.namespace(class);
        let key = (self.rules(class.file).family, self.name(class));
        let all = self.memo(&self.partial_classes, key, || {
            let namesakes =
                self.mentioning(key.1, class.file).into_iter().flat_map(|file| self.defs_named(file, key.1));
            namesakes
                .filter(|&part| self.def(part).is(Flags::PARTIAL))
                .map(|part| (self.namespace(part), part))
                .collect()
        });
        all.iter()
            .flat_map(|all| all.iter())
            .filter(|(name, part)| *name == dotted && *part != class)
            .map(|(_, part)| *part)
            .collect()
    }

    fn inherit(&self, ancestry: &mut Ancestry<'s>, base: &Ty<'s>) {
        match base {
            Ty::Instance(base, env) => {
                let above = self.ancestry(*base);
                // A shared ancestor comes after all that derive from it.
                let own = ancestry.classes[0].0;
                ancestry
                    .classes
                    .retain(|(known, _)| *known == own || above.classes.iter().all(|(again, _)| again != known));
                let inherited = above.classes.iter().filter(|(ancestor, _)| *ancestor != own);
                ancestry.classes.extend(
                    inherited.map(|(ancestor, relative)| (*ancestor, self.compose(relative, env, *ancestor == *base))),
                );
                ancestry.has_library_base |= if self.is_prelude(base.file) {
                    !self.is_prelude(own.file) && !self.def(*base).is(Flags::DECLARATION)
                } else {
                    above.has_library_base
                };
                ancestry.has_unknown_base |= above.has_unknown_base || ancestry.classes.len() > MAX_ANCESTORS;
                ancestry.classes.truncate(MAX_ANCESTORS);
            }
            Ty::Parameter(parameter) if self.name(ancestry.classes[0].0).is_empty() => {
                self.upper_bound(*parameter).alternatives().iter().for_each(|bound| self.inherit(ancestry, bound));
            }
            Ty::Foreign(..) => ancestry.has_library_base = true,
            Ty::Null | Ty::Scalar | Ty::Function(_) | Ty::Tuple(_) => {}
            _ => ancestry.has_unknown_base = true,
        }
    }

    /// An ancestor's type arguments for a value whose own are `env`.
    fn compose(&self, relative: &Env<'s>, env: &Env<'s>, is_own: bool) -> Env<'s> {
        if is_own {
            env.clone()
        } else {
            relative.iter().map(|(parameter, ty)| (*parameter, self.substitute(ty, env))).collect()
        }
    }

    /// The type arguments of `class` for a value, if it is of that class.
    pub(super) fn seen_as(&self, value: &Ty<'s>, class: DefRef) -> Option<Env<'s>> {
        match value {
            Ty::Instance(own, env) => {
                let ancestry = self.ancestry(*own);
                let (_, relative) = ancestry.classes.iter().find(|(ancestor, _)| *ancestor == class)?;
                Some(self.compose(relative, env, *own == class))
            }
            Ty::Parameter(parameter) => {
                self.upper_bound(*parameter).alternatives().iter().find_map(|bound| self.seen_as(bound, class))
            }
            _ => None,
        }
    }

    pub(super) fn member(&self, receiver: &Ty<'s>, query: Query<'s>) -> Meaning<'s> {
        if query.role == Role::Implicit
            && let Some(item) = self.operate(receiver, query)
        {
            return Meaning::of(item);
        }
        let mut meaning = Meaning::default();
        let mut is_missing = false;
        for alternative in receiver.alternatives() {
            let found = match alternative {
                Ty::Unknown => Meaning::unsure(),
                // A library's constant is a value, which the project's traits may extend.
                Ty::Outside(name, _)
                    if self.rules(query.from).sealed_modules
                        && name.len() > 1
                        && !name.contains(char::is_lowercase) =>
                {
                    Meaning::unsure()
                }
                Ty::Module(_) | Ty::Container(_) => self.module_member(alternative, query),
                Ty::Outside(name, _) => Some(self.in_prelude(query))
                    .filter(|known| !known.is_empty() && !name.starts_with(char::is_uppercase))
                    .unwrap_or_else(|| Meaning::of(Ty::Outside(query.name, name))),
                Ty::Type(value) => self.value_member(value, query, false),
                value => self.value_member(value, query, true),
            };
            // In a union or a merged declaration, it is enough that some part has the member.
            if found.is_empty() && *alternative != Ty::Unknown && !self.rules(query.from).rebinds {
                is_missing = true;
            } else {
                meaning.absorb(found);
            }
        }
        meaning.unsure |= is_missing && meaning.found.is_empty() || meaning.is_empty();
        meaning
    }

    /// The result of syntax such as a loop or a subscript, where the prelude does not give it as a plain member.
    fn operate(&self, receiver: &Ty<'s>, query: Query<'s>) -> Option<Ty<'s>> {
        let position = query.name.parse::<usize>().ok();
        if position.is_none()
            && !(query.name.starts_with("__")
                && [ELEMENT, INDEXED, AWAITED, crate::engine::lang::UNWRAPPED].contains(&query.name))
        {
            return None;
        }
        let rules = self.rules(query.from);
        let declared = |value: &Ty<'s>, name| {
            Some(self.value_member(value, Query { name, ..query }, true)).filter(|meaning| !meaning.found.is_empty())
        };
        Some(receiver.map(|value| {
            let pseudo = if position.is_some() { INDEXED } else { query.name };
            let operator = || {
                let mut operators = rules.operators.iter().filter(|(syntax, _)| *syntax == pseudo);
                let operator = self.value(&operators.find_map(|(_, member)| declared(value, member))?);
                let result = operator.map(|operator| {
                    if matches!(operator, Ty::Function(_)) { self.plain_result(operator) } else { operator.instance() }
                });
                // An iterator may come in between.
                let is_iterator = pseudo == ELEMENT
                    && matches!(&result, Ty::Instance(class, _) if self.is_prelude(class.file))
                    && rules.dynamic;
                Some(if is_iterator { self.element(&result) } else { result })
            };
            match value {
                Ty::Tuple(items) if query.name != AWAITED => position.map_or_else(
                    || Ty::union(items.iter().cloned()),
                    |position| items.get(position).cloned().unwrap_or_default(),
                ),
                Ty::Foreign(..) if rules.opaque_libraries => value.clone(),
                Ty::Foreign(..) | Ty::Unknown | Ty::Outside(..) => Ty::Unknown,
                _ => {
                    match declared(value, query.name).or_else(|| declared(value, pseudo).filter(|_| position.is_some()))
                    {
                        Some(field) => self.value(&field),
                        None => operator()
                            .unwrap_or_else(|| if query.name == AWAITED { value.clone() } else { Ty::Unknown }),
                    }
                }
            }
        }))
    }

    pub(super) fn element(&self, collection: &Ty<'s>) -> Ty<'s> {
        let from = collection
            .alternatives()
            .iter()
            .find_map(|value| if let Ty::Instance(class, _) = value { Some(class.file) } else { None });
        match (collection, from) {
            (Ty::Tuple(items), _) => Ty::union(items.iter().cloned()),
            (_, Some(from)) => self
                .deeper(|| self.operate(collection, Query { name: ELEMENT, role: Role::Implicit, from }))
                .flatten()
                .unwrap_or_default(),
            _ => Ty::Unknown,
        }
    }

    /// A member that a class's own code reaches by its bare name.
    pub(super) fn inherited(&self, class: DefRef, query: Query<'s>) -> Meaning<'s> {
        let receiver = self.receiver_in(class);
        let mut meaning = self.direct_member(&receiver, &receiver, query, true);
        meaning.others.clear();
        meaning.found.retain(|found| self.kind(found.def) != Kind::Constructor);
        meaning
    }

    pub(super) fn receiver_in(&self, class: DefRef) -> Ty<'s> {
        match self.kind(class) {
            Kind::Impl => self.infer(class.file, self.def(class).ty).instance(),
            _ => Ty::Parameter(class),
        }
    }

    fn value_member(&self, value: &Ty<'s>, query: Query<'s>, is_bound: bool) -> Meaning<'s> {
        let rules = self.rules(query.from);
        let (mut steps, mut missing) = (vec![value.clone()], Meaning::default());
        while let Some(step) = steps.last().filter(|_| steps.len() <= MAX_DEREFS) {
            missing = self.direct_member(step, step, query, is_bound);
            if !missing.found.is_empty() {
                return missing;
            }
            if rules.deref.is_empty() || !is_bound {
                break;
            }
            let target = self.direct_member(step, step, Query { name: rules.deref, role: Role::Type, ..query }, false);
            if target.found.is_empty() {
                // A library's wrapper may lend what it wraps.
                missing.unsure |= matches!(step, Ty::Foreign(_, wrapped) if wrapped.iter().any(|inner| !matches!(inner, Ty::Foreign(..) | Ty::Scalar)));
                break;
            }
            steps.push(self.value(&target).instance());
        }
        let blanket = steps
            .iter()
            .filter(|step| **step != Ty::Unknown)
            .map(|step| self.extension(step, query, is_bound, true))
            .find(|meaning| !meaning.found.is_empty());
        blanket.map_or(missing.clone(), |blanket| Meaning {
            unsure: blanket.defs().all(|def| self.is_prelude(def.file))
                && matches!(steps.last(), Some(Ty::Unknown | Ty::Parameter(_))),
            ..blanket
        })
    }

    /// A member of `value` itself. `receiver` is what `Self` stands for in it.
    fn direct_member(&self, value: &Ty<'s>, receiver: &Ty<'s>, query: Query<'s>, is_bound: bool) -> Meaning<'s> {
        let rules = self.rules(query.from);
        let library = |overridable: bool| {
            let result = if rules.opaque_libraries { Ty::Foreign("", Rc::default()) } else { Ty::Unknown };
            Meaning { overridable, others: vec![result], ..Meaning::default() }
        };
        let (class, env, skipped) = match value {
            Ty::Instance(class, env) => (*class, env.clone(), 0),
            Ty::Super(class) => (*class, Env::default(), 1),
            Ty::Parameter(_) | Ty::Union(_) => {
                let bounds =
                    if let Ty::Parameter(parameter) = value { self.upper_bound(*parameter) } else { value.clone() };
                let mut meaning = Meaning::default();
                bounds
                    .alternatives()
                    .iter()
                    .for_each(|bound| meaning.absorb(self.direct_member(bound, receiver, query, is_bound)));
                return if meaning.found.is_empty() {
                    meaning
                } else {
                    Meaning { found: meaning.found, ambiguous: meaning.ambiguous, ..Meaning::default() }
                };
            }
            Ty::Unknown | Ty::Null | Ty::Module(_) | Ty::Container(_) | Ty::Type(_) | Ty::Outside(..) => {
                return Meaning::unsure();
            }
            Ty::Function(_) if rules.dynamic => return Meaning::unsure(),
            _ => {
                let extended = self.extension(value, query, is_bound, false);
                return if extended.found.is_empty() { library(matches!(value, Ty::Foreign(..))) } else { extended };
            }
        };
        let receiver = if skipped == 1 { &Ty::Parameter(class) } else { receiver };
        let (ancestry, mut meaning) = (self.ancestry(class), Meaning::default());
        for (ancestor, relative) in &ancestry.classes[skipped..] {
            let own = self.own_members(*ancestor, query, is_bound);
            let env = || self.compose(relative, &env, *ancestor == class);
            if !own.is_empty() {
                let env: Env = [(*ancestor, receiver.clone())].into_iter().chain(env().iter().cloned()).collect();
                let mut found = self.follow(ancestor.file, &own, Query { role: Role::Implicit, ..query });
                found.found.iter_mut().for_each(|found| (found.env, found.is_bound) = (env.clone(), is_bound));
                found.overridable = self.is_prelude(ancestor.file) && (self.is_prelude(class.file) || rules.dynamic);
                meaning.absorb(found);
            } else if !rules.dynamic {
                meaning.absorb(self.extension(&Ty::Instance(*ancestor, env()), query, is_bound, false));
            }
            let may_overload_more = rules.overloads && meaning.defs().all(|def| self.kind(def) == Kind::Method);
            if !meaning.is_empty() && !may_overload_more {
                break;
            }
        }
        match meaning.is_empty() {
            false => meaning,
            true if self.is_prelude(class.file) => {
                library(self.kind(class).is_interface() || rules.implicit_receiver || rules.rebinds)
            }
            true if ancestry.has_library_base && !ancestry.has_unknown_base && !rules.dynamic => library(true),
            true => Meaning { unsure: ancestry.has_unknown_base || !rules.implicit_receiver, ..Meaning::default() },
        }
    }

    pub(super) fn own_members(&self, class: DefRef, query: Query<'s>, is_bound: bool) -> Vec<DefId> {
        self.count_steps(1);
        let (facts, rules) = (self.facts(class.file), self.rules(class.file));
        let Some((body, name)) = self.def(class).body().zip(facts.find_name(query.name)) else { return Vec::new() };
        let admits =
            if is_bound { rules.admits_member } else { |role, kind| role != Role::Call || kind != Kind::Field };
        let is_member = |id: &DefId| {
            let kind = facts.def(*id).kind();
            kind != Kind::TypeParameter
                && (admits(query.role, kind) || !is_bound && (rules.admits_member)(query.role, kind))
        };
        facts.defs_named(body, name).iter().copied().filter(is_member).collect()
    }

    /// The members that `impl` blocks give to a value: those for its own type, or those for any type at all.
    fn extension(&self, value: &Ty<'s>, query: Query<'s>, is_bound: bool, blanket: bool) -> Meaning<'s> {
        let rules = self.rules(query.from);
        let (mut meaning, mut best) = (Meaning::default(), u8::MAX);
        if rules.dynamic {
            return meaning;
        }
        for extension in
            self.extensions(query).iter().filter(|extension| matches!(extension.subject, Ty::Parameter(_)) == blanket)
        {
            let is_admitted = !is_bound || (rules.admits_member)(query.role, self.kind(extension.member));
            if extension.rank > best || !is_admitted || !self.is_subject(&extension.subject, value, 0) {
                continue;
            }
            if std::mem::replace(&mut best, extension.rank) > extension.rank {
                meaning.found.clear();
            }
            let mut env = Vec::from_iter(self.owner(extension.member).map(|owner| (owner, value.clone())));
            self.unify(&extension.subject, value, &mut env, 0);
            if let Ty::Tuple(traits) = self.bases(extension.block)
                && let Some(Ty::Instance(_, arguments)) = traits.first()
            {
                env.extend(
                    arguments.iter().map(|(parameter, ty)| (*parameter, self.substitute(ty, &env))).collect::<Vec<_>>(),
                );
            }
            meaning.found.push(Found { def: extension.member, env: env.into(), is_bound });
        }
        // Several traits, or one for several type arguments, may have the name.
        meaning.ambiguous = best > 0 && meaning.defs().any(|def| def != meaning.found[0].def);
        meaning
    }

    /// Whether an `impl` for `subject` applies to a value, as far as is known.
    fn is_subject(&self, subject: &Ty<'s>, value: &Ty<'s>, nesting: usize) -> bool {
        let inner = |(subject, value): (&Ty<'s>, &Ty<'s>)| {
            matches!(value, Ty::Unknown | Ty::Parameter(_) | Ty::Union(_))
                || self.is_subject(subject, value, nesting + 1)
        };
        match (subject, value) {
            _ if nesting > 2 => true,
            (Ty::Union(subjects), _) => subjects.iter().any(|subject| self.is_subject(subject, value, nesting)),
            (Ty::Parameter(parameter), _) => {
                self.upper_bound(*parameter).alternatives().iter().all(|bound| match bound {
                    Ty::Instance(required, _) if !self.is_prelude(required.file) => {
                        self.seen_as(value, *required).is_some()
                            || self
                                .implementations(*required)
                                .iter()
                                .any(|block| self.is_subject(&block.subject, value, nesting + 1))
                    }
                    _ => true,
                })
            }
            (Ty::Instance(class, expected), Ty::Instance(own, given)) => {
                class == own && expected.iter().zip(given.iter()).map(|(left, right)| (&left.1, &right.1)).all(inner)
            }
            (Ty::Foreign(name, _), Ty::Foreign(own, _)) => name == own,
            (Ty::Tuple(expected), Ty::Tuple(given)) => expected.len() == given.len(),
            (Ty::Scalar, Ty::Scalar) => true,
            _ => false,
        }
    }

    fn extensions(&self, query: Query<'s>) -> Rc<[Extension<'s>]> {
        let collect = || {
            let mut all = Vec::new();
            for member in self
                .symbols_named(query.name, query.from)
                .chain(self.defs_named(self.prelude_for(query.from), query.name))
            {
                match self.owner(member).map(|owner| (owner, self.kind(owner))) {
                    Some((block, Kind::Impl)) => {
                        let rank = u8::from(
                            self.def(block)
                                .body()
                                .is_some_and(|body| self.facts(block.file).scope(body).bases.is_some()),
                        );
                        all.push(Extension {
                            member,
                            block,
                            subject: self.receiver_in(block),
                            rank: rank + 3 * u8::from(self.is_prelude(block.file)),
                        });
                    }
                    Some((owner, Kind::Trait)) => all
                        .extend(self.implementations(owner).iter().map(|block| Extension { member, ..block.clone() })),
                    _ => {}
                }
            }
            all.into()
        };
        self.memo(&self.extensions, (self.rules(query.from).family, query.name), collect).unwrap_or_default()
    }

    /// The `impl` blocks for a trait.
    pub(super) fn implementations(&self, of: DefRef) -> Rc<[Extension<'s>]> {
        let collect = || {
            let mut all = Vec::new();
            for file in self.mentioning(self.name(of), of.file) {
                let blocks = self
                    .facts(file)
                    .outline
                    .iter()
                    .map(|entry| DefRef { file, id: entry.def })
                    .filter(|&def| self.kind(def) == Kind::Impl);
                let is_for_it = |block: &DefRef| matches!(self.bases(*block), Ty::Tuple(traits) if traits.iter().flat_map(Ty::alternatives).any(|ty| matches!(ty, Ty::Instance(own, _) if *own == of)));
                all.extend(blocks.filter(is_for_it).map(|block| Extension {
                    member: block,
                    block,
                    subject: self.receiver_in(block),
                    rank: 2,
                }));
            }
            all.into()
        };
        self.memo(&self.implementations, of, collect).unwrap_or_default()
    }
}
