//! Calls: which overload, what type arguments, what result, and what a callback's parameters are.

use std::rc::Rc;

use super::lookup::{Found, Meaning, Query};
use super::types::{Callable, Env, Ty};
use super::{DefRef, Resolver};
use crate::engine::facts::{ExprId, Flags, Kind, Op, Role};
use crate::engine::index::FileId;

impl<'s> Resolver<'s> {
    /// What calling a value runs: itself, a class's constructor, or an interface's one method.
    pub(super) fn callable(&self, value: &Ty<'s>) -> Option<Rc<Callable<'s>>> {
        let member = |class: DefRef, name: &'s str, receiver: &Ty<'s>| {
            let meaning = self.member(receiver, Query { name, role: Role::Implicit, from: class.file });
            let found = Meaning {
                found: meaning.found.into_iter().filter(|found| self.kind(found.def).is_function()).collect(),
                ..Meaning::default()
            };
            self.callable(&self.value(&found))
        };
        match value {
            Ty::Function(callable) => Some(callable.clone()),
            Ty::Union(alternatives) => alternatives.iter().find_map(|alternative| self.callable(alternative)),
            Ty::Parameter(parameter) if self.kind(*parameter) == Kind::TypeParameter => {
                self.callable(&self.upper_bound(*parameter))
            }
            Ty::Type(instance) => {
                let (Ty::Instance(class, _) | Ty::Parameter(class)) = **instance else { return None };
                let own = Some(self.rules(class.file).constructor).filter(|name| !name.is_empty());
                member(class, own.unwrap_or(self.name(class)), instance)
            }
            Ty::Instance(class, env) => match self.rules(class.file).call_operator {
                "" if self.kind(*class) == Kind::Interface => {
                    let methods = self
                        .ancestry(*class)
                        .classes
                        .iter()
                        .flat_map(|(ancestor, _)| self.inside(*ancestor, Kind::Method))
                        .collect::<Vec<_>>();
                    member(
                        *class,
                        self.name(methods.into_iter().find(|&method| self.def(method).is(Flags::DECLARATION))?),
                        value,
                    )
                }
                // A named type may be made of a function type.
                "" => match self.bases(*class) {
                    Ty::Tuple(bases) => bases
                        .iter()
                        .find(|base| matches!(base, Ty::Function(_)))
                        .and_then(|base| self.callable(&self.substitute(base, env))),
                    _ => None,
                },
                operator => member(*class, operator, value),
            },
            _ => None,
        }
    }

    /// The parameters that a call's arguments go to.
    fn parameters(&self, callable: &Callable<'s>, overload: DefRef) -> Vec<DefRef> {
        let mut parameters =
            self.inside(overload, if self.kind(overload).is_function() { Kind::Parameter } else { Kind::Field });
        let takes_class = |first: &DefRef| self.facts(first.file).expr(self.def(*first).value).op() == Op::TypeOf;
        if parameters
            .first()
            .is_some_and(|first| self.def(*first).is(Flags::RECEIVER) && (callable.is_bound || takes_class(first)))
        {
            parameters.remove(0);
        }
        parameters
    }

    fn declared(&self, def: DefRef, env: &[(DefRef, Ty<'s>)]) -> Ty<'s> {
        self.substitute(&self.infer(def.file, self.def(def).ty).instance(), env)
    }

    /// The types of an overload's parameters and of its result.
    pub(super) fn signature(&self, callable: &Callable<'s>, overload: DefRef) -> (Vec<Ty<'s>>, Ty<'s>) {
        let parameters =
            self.parameters(callable, overload).into_iter().map(|parameter| self.declared(parameter, &callable.env));
        (parameters.collect(), self.substitute(&self.result_of(overload), &callable.env))
    }

    pub(super) fn result_of(&self, function: DefRef) -> Ty<'s> {
        let def = self.def(function);
        match self.infer(function.file, def.value) {
            _ if def.ty.is_some() => self.declared(function, &[]),
            // A method that returns nothing here is overridden by some that do.
            Ty::Null => Ty::Unknown,
            inferred => inferred,
        }
    }

    /// The result of calling a value with arguments that are not known.
    pub(super) fn plain_result(&self, callee: &Ty<'s>) -> Ty<'s> {
        match (callee, self.callable(callee)) {
            (Ty::Type(instance), _) => (**instance).clone(),
            (_, Some(callable)) => self.substitute(&self.result_of(callable.overloads[0]), &callable.env),
            _ => Ty::Unknown,
        }
    }

    pub(super) fn call_result(&self, file: FileId, call: ExprId) -> Ty<'s> {
        let (rules, expr) = (self.rules(file), self.facts(file).expr(call));
        self.infer(file, expr.operand()).map(|callee| {
            let (result, callable) = match callee {
                Ty::Outside(..) | Ty::Foreign(..) if rules.opaque_libraries => return Ty::Foreign("", Rc::default()),
                Ty::Outside(name, owner) => {
                    let is_constructor = ["new", "default", "with_capacity"].contains(name)
                        && owner.starts_with(char::is_uppercase)
                        && *owner != "Default";
                    let class = Some(if is_constructor { owner } else { name })
                        .filter(|class| class.starts_with(char::is_uppercase));
                    let arguments = self
                        .facts(file)
                        .list(expr)
                        .iter()
                        .map(|_| Ty::Unknown)
                        .take(usize::from(!rules.deref.is_empty()));
                    return class.map_or(Ty::Unknown, |class| Ty::Foreign(class, arguments.collect()));
                }
                Ty::Type(instance) if !self.is_open(instance) || matches!(**instance, Ty::Parameter(_)) => {
                    return (**instance).clone();
                }
                Ty::Type(instance) => {
                    let fields = || {
                        if let Ty::Instance(class, _) = **instance {
                            Some(Rc::new(Callable { overloads: vec![class], env: Env::default(), is_bound: false }))
                        } else {
                            None
                        }
                    };
                    (Some((**instance).clone()), self.callable(callee).or_else(fields))
                }
                _ => (None, self.callable(callee)),
            };
            let Some(callable) = callable else { return result.unwrap_or_default() };
            let overload = self.overloads_for(&callable, file, call).first().copied().unwrap_or(callable.overloads[0]);
            let result = result.unwrap_or_else(|| self.substitute(&self.result_of(overload), &callable.env));
            if self.is_open(&result) {
                self.substitute(&result, &self.bindings(&callable, overload, file, call, usize::MAX))
            } else {
                result
            }
        })
    }

    /// Each argument of a call with the parameter that it goes to.
    fn pairs(
        &self,
        callable: &Callable<'s>,
        overload: DefRef,
        file: FileId,
        call: ExprId,
    ) -> Vec<(ExprId, Option<DefRef>)> {
        let (facts, parameters) = (self.facts(file), self.parameters(callable, overload));
        let rest = parameters.iter().position(|&parameter| self.def(parameter).is(Flags::VARIADIC));
        let pair = |(position, &argument): (usize, &ExprId)| match facts.expr(argument) {
            keyword if keyword.op() == Op::Keyword => (
                argument,
                parameters.iter().copied().find(|&parameter| self.name(parameter) == facts.name(keyword.name())),
            ),
            _ => (argument, parameters.get(rest.map_or(position, |rest| position.min(rest))).copied()),
        };
        facts.list(facts.expr(call)).iter().enumerate().map(pair).collect()
    }

    /// The type of one argument that goes to a parameter.
    fn accepted(&self, parameter: DefRef, env: &[(DefRef, Ty<'s>)]) -> Ty<'s> {
        let declared = self.declared(parameter, env);
        if self.def(parameter).is(Flags::VARIADIC) { self.element(&declared) } else { declared }
    }

    /// The type arguments that a call's arguments imply. Literals from `waiting` on are left out: they ask for this.
    fn bindings(
        &self,
        callable: &Callable<'s>,
        overload: DefRef,
        file: FileId,
        call: ExprId,
        waiting: usize,
    ) -> Vec<(DefRef, Ty<'s>)> {
        let mut env = Vec::new();
        for (position, (argument, parameter)) in self.pairs(callable, overload, file, call).into_iter().enumerate() {
            let is_waiting = position >= waiting && self.facts(file).expr(argument).op() == Op::Def;
            if let Some(pattern) = parameter
                .map(|parameter| self.accepted(parameter, &callable.env))
                .filter(|pattern| !is_waiting && self.is_open(pattern))
            {
                self.unify(&pattern, &self.infer(file, argument), &mut env, 0);
            }
        }
        env
    }

    pub(super) fn expected_argument(&self, file: FileId, call: ExprId, position: usize) -> Ty<'s> {
        let callee = self.infer(file, self.facts(file).expr(call).operand());
        let expected = self.callable(&callee).and_then(|callable| {
            let overload = *self.overloads_for(&callable, file, call).first()?;
            let expected = self.accepted(self.pairs(&callable, overload, file, call)[position].1?, &callable.env);
            let env = self.bindings(&callable, overload, file, call, position);
            // The bound of `F: Fn(T)` mentions other parameters.
            let expected = expected.map(|ty| {
                if let Ty::Parameter(parameter) = ty
                    && super::types::bound_to(&env, *parameter).is_none()
                {
                    self.substitute(&self.upper_bound(*parameter), &callable.env)
                } else {
                    ty.clone()
                }
            });
            Some(self.substitute(&expected, &env))
        });
        expected.unwrap_or_default()
    }

    /// The signature that a function literal's place expects.
    fn expected_signature(&self, literal: DefRef) -> Option<(Rc<Callable<'s>>, DefRef)> {
        let expected = self.facts(literal.file).scope(self.def(literal).body()?).bases;
        let callable = self.callable(&self.infer(literal.file, expected))?;
        let count = self.inside(literal, Kind::Parameter).len();
        let overload =
            callable.overloads.iter().copied().find(|&overload| self.parameters(&callable, overload).len() >= count);
        Some((callable.clone(), overload.unwrap_or(callable.overloads[0])))
    }

    pub(super) fn expected_parameter(&self, parameter: DefRef) -> Ty<'s> {
        let literal = DefRef { id: self.facts(parameter.file).scope(self.def(parameter).scope).owner, ..parameter };
        let expected = self.expected_signature(literal).and_then(|(callable, overload)| {
            let position = self.inside(literal, Kind::Parameter).iter().position(|&own| own == parameter)?;
            Some(self.accepted(*self.parameters(&callable, overload).get(position)?, &callable.env))
        });
        expected.unwrap_or_default()
    }

    pub(super) fn expected_result(&self, function: DefRef) -> Ty<'s> {
        match self.def(function).ty.is_some() {
            true => self.declared(function, &[]),
            false => self
                .expected_signature(function)
                .map(|(callable, overload)| self.declared(overload, &callable.env))
                .unwrap_or_default(),
        }
    }

    /// The parameter, or the field of a data class, that a keyword argument names.
    pub(super) fn keyword(&self, file: FileId, call: ExprId, query: Query<'s>) -> Meaning<'s> {
        let mut meaning = Meaning::default();
        for callee in self.infer(file, self.facts(file).expr(call).operand()).alternatives() {
            let overloads = self.callable(callee).map(|callable| callable.overloads.clone()).unwrap_or_default();
            let parameters: Vec<_> =
                overloads.iter().flat_map(|&overload| self.inside(overload, Kind::Parameter)).collect();
            let named = parameters
                .iter()
                .filter(|&&parameter| self.name(parameter) == query.name && !self.def(parameter).is(Flags::VARIADIC));
            let found: Vec<_> = named.map(|&def| Found { def, env: Env::default(), is_bound: false }).collect();
            meaning.absorb(match callee {
                _ if !found.is_empty() => Meaning { found, ..Meaning::default() },
                Ty::Type(instance) => self.member(instance, query),
                Ty::Outside(..) if !self.rules(file).dynamic => Meaning::of(Ty::Outside(query.name, "")),
                // `**kwargs` may hand it on to anything.
                _ => Meaning::unsure(),
            });
        }
        meaning
    }

    /// The call whose callee is this expression.
    pub fn call_of(&self, file: FileId, callee: ExprId) -> Option<ExprId> {
        /// Only type arguments come in between.
        const REACH: usize = 32;
        let later = self.facts(file).exprs.iter().zip(0..).skip(callee.index() + 1).take(REACH);
        let (user, id) = later
            .into_iter()
            .find(|(expr, _)| matches!(expr.op(), Op::Call | Op::Apply) && expr.operand() == callee)?;
        if user.op() == Op::Call { Some(ExprId(id)) } else { self.call_of(file, ExprId(id)) }
    }

    /// Keeps the overloads that the call around a name can mean.
    pub(super) fn choose_overload(&self, meaning: &mut Meaning<'s>, file: FileId, name: ExprId) {
        if meaning.defs().all(|def| self.kind(def).is_function()) {
            let callable = Callable { overloads: meaning.defs().collect(), env: Env::default(), is_bound: true };
            let chosen = self
                .call_of(file, name)
                .map(|call| self.overloads_for(&callable, file, call))
                .filter(|chosen| !chosen.is_empty());
            meaning.found.retain(|found| chosen.as_ref().is_none_or(|chosen| chosen.contains(&found.def)));
            // An import takes them all.
            meaning.ambiguous |= self.facts(file).expr(name).role() != Role::Import;
        }
    }

    /// The overloads that a call can mean, likeliest first.
    pub(super) fn overloads_for(&self, callable: &Callable<'s>, file: FileId, call: ExprId) -> Vec<DefRef> {
        if callable.overloads.len() == 1 {
            return callable.overloads.clone();
        }
        let facts = self.facts(file);
        let arguments = facts.list(facts.expr(call));
        let mut fitting: Vec<(DefRef, Vec<Option<usize>>, bool)> = Vec::new();
        for &overload in &callable.overloads {
            let parameters = self.parameters(callable, overload);
            let has = |flags| parameters.iter().filter(|&&parameter| self.def(parameter).is(flags)).count();
            let is_variadic = has(Flags::VARIADIC) > 0;
            if arguments.len() + has(Flags::OPTIONAL | Flags::VARIADIC) < parameters.len()
                || arguments.len() > parameters.len() && !is_variadic
            {
                continue;
            }
            let pairs = self.pairs(callable, overload, file, call).into_iter();
            let fits = pairs.map(|(argument, parameter)| {
                parameter.map_or(Fit::Unknown, |parameter| self.argument_fit(file, argument, parameter))
            });
            let steps = fits.map(|fit| match fit {
                Fit::Steps(steps) => Some(Some(steps)),
                Fit::Unknown => Some(None),
                Fit::No => None,
            });
            fitting.extend(steps.collect::<Option<Vec<_>>>().map(|steps| (overload, steps, is_variadic)));
        }
        // One that surely fits beats those that fit no better anywhere.
        let beats = |(_, own, is_variadic): &(DefRef, Vec<Option<usize>>, bool),
                     (_, other, other_is_variadic): &(DefRef, Vec<Option<usize>>, bool)| {
            let no_worse = own
                .iter()
                .zip(other)
                .all(|(own, other)| own.is_some_and(|own| own == 0 || other.is_some_and(|other| own <= other)));
            own.iter().all(Option::is_some) && !is_variadic && *other_is_variadic
                || no_worse && own != other && is_variadic <= other_is_variadic
        };
        fitting
            .iter()
            .filter(|candidate| !fitting.iter().any(|rival| beats(rival, candidate)))
            .map(|(overload, ..)| *overload)
            .collect()
    }

    fn argument_fit(&self, file: FileId, argument: ExprId, parameter: DefRef) -> Fit {
        let expr = self.facts(file).expr(argument);
        let expected = self.accepted(parameter, &[]);
        if expr.op() == Op::Def && self.kind(DefRef { file, id: expr.def() }).is_function() {
            // A literal's parameters wait for the overload, so only their number can tell.
            let count = self.facts(file).parameters(expr.def()).len();
            return match (self.callable(&expected), &expected) {
                (Some(callable), _) if self.rules(file).overloads => {
                    if self.parameters(&callable, callable.overloads[0]).len() == count {
                        Fit::Steps(1)
                    } else {
                        Fit::No
                    }
                }
                (None, Ty::Instance(..) | Ty::Scalar) => Fit::No,
                _ => Fit::Unknown,
            };
        }
        if !self.rules(file).overloads {
            return Fit::Unknown;
        }
        let given = self.infer(file, argument);
        let whole = self.def(parameter).is(Flags::VARIADIC).then(|| self.fit(&given, &self.declared(parameter, &[])));
        self.fit(&given, &expected).min(whole.unwrap_or(Fit::No))
    }

    fn fit(&self, given: &Ty<'s>, expected: &Ty<'s>) -> Fit {
        const ANYTHING: usize = 50;
        let is_primitive = |class: &DefRef| self.is_prelude(class.file) && self.name(*class).starts_with('$');
        match (given, expected) {
            (_, Ty::Parameter(parameter)) => match self.upper_bound(*parameter) {
                Ty::Unknown => Fit::Steps(ANYTHING),
                bound => self.fit(given, &bound),
            },
            (_, Ty::Instance(class, _)) if self.is_prelude(class.file) && self.def(*class).is(Flags::DECLARATION) => {
                Fit::Steps(ANYTHING)
            }
            (Ty::Null, Ty::Instance(class, _)) if is_primitive(class) => Fit::No,
            (Ty::Parameter(parameter), _) => self.fit(&self.upper_bound(*parameter), expected),
            (Ty::Foreign(own, _), Ty::Foreign(name, _)) if own == name => Fit::Steps(0),
            (Ty::Foreign(..), Ty::Instance(class, _))
                if !self.is_prelude(class.file) || !self.kind(*class).is_interface() =>
            {
                Fit::No
            }
            (Ty::Instance(own, _), Ty::Foreign(..)) => {
                let ancestry = self.ancestry(*own);
                if ancestry.has_library_base
                    || ancestry.has_unknown_base
                    || self.is_prelude(own.file) && !is_primitive(own)
                {
                    Fit::Unknown
                } else {
                    Fit::No
                }
            }
            (Ty::Instance(own, own_arguments), Ty::Instance(class, arguments)) => {
                let ancestry = self.ancestry(*own);
                match ancestry.classes.iter().position(|(ancestor, _)| ancestor == class) {
                    // Arrays differ by what they hold.
                    Some(0) if is_primitive(class) && !arguments.is_empty() => {
                        self.fit(&own_arguments[0].1, &arguments[0].1)
                    }
                    Some(steps) => Fit::Steps(steps),
                    None if ancestry.has_unknown_base
                        || ancestry.has_library_base
                            && self.is_prelude(class.file)
                            && self.kind(*class).is_interface() =>
                    {
                        Fit::Unknown
                    }
                    None => Fit::No,
                }
            }
            _ => Fit::Unknown,
        }
    }
}

/// How an argument fits a parameter, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// So many steps up its ancestry.
    Steps(usize),
    Unknown,
    No,
}
