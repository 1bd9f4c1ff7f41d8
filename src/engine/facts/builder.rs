//! How an extractor writes down what it sees, in one walk over a syntax tree.
//!
//! An identifier that the walk never passes to the builder becomes an [`Op::Stray`], so no occurrence is ever lost.

use std::borrow::Cow;
use std::ops::Range;

use bytemuck::Contiguous;
use rustc_hash::FxHashMap;

use super::records::*;
use super::{SEVERAL_BASES, STAR};
use crate::base::text::{Lines, one_line};
use crate::engine::lang::Node;

const MAX_SIGNATURE_CHARS: usize = 200;
/// A longer string is prose or data, not a name.
const MAX_PATH_BYTES: usize = 200;

pub struct Builder<'t> {
    text: &'t str,
    lines: Lines<'t>,
    pub(super) names: FxHashMap<Cow<'t, str>, NameId>,
    /// The definitions of each name so far.
    defs_of: FxHashMap<NameId, Vec<DefId>>,
    builtins: FxHashMap<NameId, ExprId>,
    pub(super) defs: Vec<Def>,
    pub(super) scopes: Vec<Scope>,
    pub(super) exprs: Vec<Expr>,
    pub(super) lists: Vec<ExprId>,
    pub(super) outline: Vec<Outlined>,
    pub(super) signatures: String,
    /// One bit for each offset at which a name was accounted for.
    seen: Vec<u64>,
    /// What the function being walked returns.
    returns: Vec<ExprId>,
    scope: ScopeId,
    /// Flags that every new definition gets.
    pub ambient: Flags,
}

impl<'t> Builder<'t> {
    pub fn new(text: &'t str) -> Builder<'t> {
        let mut builder = Builder {
            text,
            lines: Lines::new(text),
            names: FxHashMap::from_iter([("".into(), NameId(0))]),
            defs_of: FxHashMap::default(),
            builtins: FxHashMap::default(),
            defs: Vec::new(),
            scopes: vec![bytemuck::Zeroable::zeroed()],
            exprs: [Op::Unknown, Op::Null, Op::Scalar, Op::Unknown]
                .map(|op| Expr::new(op, Role::Implicit, 0, 0, 0))
                .into(),
            lists: vec![ExprId(0)],
            outline: Vec::new(),
            signatures: String::new(),
            seen: vec![0; text.len() / 64 + 1],
            returns: Vec::new(),
            scope: ScopeId::FILE,
            ambient: Flags::empty(),
        };
        builder.define_implicit("", Kind::Module).flags |= Flags::MEMBER_ONLY;
        builder
    }

    fn intern(&mut self, name: impl Into<Cow<'t, str>>) -> NameId {
        let next = NameId(self.names.len() as u32);
        *self.names.entry(name.into()).or_insert(next)
    }

    /// The source of a node. Unlike [`Node::text`], it outlives the tree of a nested parse.
    pub fn source(&self, node: Node) -> &'t str {
        &self.text[node.range()]
    }

    pub fn whole_text(&self) -> &'t str {
        self.text
    }

    /// Marks an identifier that names nothing lathe tracks, such as a loop's label, and any inside it.
    pub fn ignore(&mut self, node: Node) {
        node.descendants().for_each(|inner| self.mark_seen(inner.start()));
    }

    fn mark_seen(&mut self, at: u32) {
        self.seen[at as usize / 64] |= 1 << (at % 64);
    }

    // Definitions

    pub fn define(&mut self, name: Node, kind: Kind) -> DefId {
        self.define_at(self.scope, self.source(name), name.start(), kind)
    }

    pub fn define_at(&mut self, scope: ScopeId, name: impl Into<Cow<'t, str>>, at: u32, kind: Kind) -> DefId {
        let (id, name) = (DefId(self.defs.len() as u32), self.intern(name));
        let visible_from = ExprId(self.exprs.len() as u32);
        let blank = bytemuck::Zeroable::zeroed();
        self.defs.push(Def { name, at, scope, visible_from, kind: kind.into_integer(), flags: self.ambient, ..blank });
        self.defs_of.entry(name).or_default().push(id);
        self.mark_seen(at);
        id
    }

    /// A definition that the source does not spell here. With an empty name, a literal.
    pub fn define_unspelled(&mut self, name: impl Into<Cow<'t, str>>, kind: Kind) -> DefId {
        // The end of the text is no name's place.
        let id = self.define_at(self.scope, name, self.text.len() as u32, kind);
        self.def(id).flags |= Flags::IMPLICIT;
        id
    }

    pub fn define_implicit(&mut self, name: impl Into<Cow<'t, str>>, kind: Kind) -> &mut Def {
        let id = self.define_unspelled(name, kind);
        self.def(id)
    }

    /// Brings every name of `from` into the scope.
    pub fn import_all(&mut self, from: ExprId, flags: Flags) {
        let star = self.define_implicit(STAR, Kind::Import);
        star.value = from;
        star.flags |= flags;
    }

    /// Declares the package or namespace of the whole file.
    pub fn set_package(&mut self, name: impl Into<Cow<'t, str>>) {
        self.defs[0].name = self.intern(name);
    }

    /// Makes `name` stand for `value` from here to the end of the scope, with the type `ty` if that is some.
    pub fn narrow(&mut self, name: &'t str, value: ExprId, ty: ExprId) {
        let def = self.define_implicit(name, Kind::Import);
        (def.value, def.ty) = (value, ty);
        def.flags |= Flags::NARROWING | Flags::SHADOWING;
    }

    /// The name of a definition that is spelled in the source.
    pub fn name_of(&self, def: DefId) -> &'t str {
        let rest = &self.text[self.defs[def.index()].at as usize..];
        rest.trim_start_matches("r#")
            .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
            .next()
            .unwrap_or_default()
    }

    /// Flags the file's top-level definitions whose names pass a test.
    pub fn flag_top_level(&mut self, flags: Flags, test: impl Fn(&str) -> bool) {
        for (name, id) in &self.names {
            let top_level =
                self.defs_of.get(id).into_iter().flatten().filter(|def| self.defs[def.index()].scope == ScopeId::FILE);
            for def in top_level.filter(|_| test(name)).copied().collect::<Vec<_>>() {
                self.defs[def.index()].flags |= flags;
            }
        }
    }

    pub fn def(&mut self, id: DefId) -> &mut Def {
        &mut self.defs[id.index()]
    }

    /// The latest definition so far that `name` means here.
    pub fn find(&self, name: &str) -> Option<DefId> {
        /// Code that has this many other definitions of a name in between is generated.
        const REACH: usize = 200;
        let is_visible = |id: &DefId| {
            let def = &self.defs[id.index()];
            !def.is(Flags::MEMBER_ONLY) && self.open_scopes().any(|scope| scope == def.scope)
        };
        self.defs_of.get(self.names.get(name)?)?.iter().rev().take(REACH).copied().find(is_visible)
    }

    /// Makes a definition a symbol. `whole` includes decorators, and the signature is the text of `header`.
    pub fn outline(&mut self, def: DefId, whole: Range<usize>, header: Range<usize>) -> &mut Outlined {
        let signature = self.add_signature(header);
        let end = whole.start + self.text[whole.clone()].trim_end().len();
        let (line, column) = self.lines.position((self.defs[def.index()].at as usize).clamp(whole.start, end));
        let index = self.outline.len();
        self.outline.push(Outlined {
            def,
            parent: 0,
            qualifier: NameId(0),
            doc_start: whole.start as u32,
            start: whole.start as u32,
            end: end as u32,
            line,
            column,
            end_line: self.lines.line_of(end),
            signature,
        });
        &mut self.outline[index]
    }

    /// [`Builder::outline`] for the usual shape: `whole` may wrap `node`, whose header ends where `body` starts.
    /// Comments just above are its documentation, and siblings of the kind `attached` (attributes) are part of it.
    pub fn outline_node(&mut self, def: DefId, whole: Node, node: Node, body: Option<Node>, attached: &str) {
        let (mut start, mut doc_start) = (whole.range().start, whole.range().start);
        // A comment above a block's first statement may lie outside the block.
        let just_above = whole.previous().or_else(|| whole.parent()?.previous().filter(Node::is_comment));
        for above in std::iter::successors(just_above, Node::previous) {
            let Range { start: from, end: to } = above.range();
            let line_ends = self.text[from + self.text[from..to].trim_end().len()..doc_start].matches('\n').count();
            let starts_its_line =
                self.text[..from].trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|last| last == '\n');
            if above.kind() == attached {
                start = from;
            } else if !(above.is_comment() && line_ends <= 1 && starts_its_line) {
                break;
            }
            doc_start = from;
        }
        let header = node.range().start..body.map_or(node.range().end, |body| body.range().start);
        // A comment between the header and the body is part of neither.
        let last_word = node.children().filter(|child| !child.is_comment() && child.range().end <= header.end).last();
        let comment =
            last_word.and_then(|last| node.children().find(|child| child.is_comment() && child.start() >= last.end()));
        let header = header.start..comment.map_or(header.end, |comment| comment.range().start.min(header.end));
        self.outline(def, start..whole.range().end, header).doc_start = doc_start as u32;
    }

    fn add_signature(&mut self, header: Range<usize>) -> [u32; 2] {
        let header = self
            .text
            .get(header)
            .unwrap_or_default()
            .trim_end_matches([' ', '\t', '\r', '\n', ':', '{', ';', '=', ',', '\\']);
        let (start, folded) = (self.signatures.len(), one_line(header, MAX_SIGNATURE_CHARS));
        match header.contains('\n') {
            true => self.signatures.push_str(&folded.replace("( ", "(").replace(", )", ")").replace(" )", ")")),
            false => self.signatures.push_str(&folded),
        }
        [start as u32, self.signatures.len() as u32]
    }

    /// Gives the symbol that was outlined last another signature.
    pub fn set_signature(&mut self, header: Range<usize>) {
        let signature = self.add_signature(header);
        if let Some(last) = self.outline.last_mut() {
            last.signature = signature;
        }
    }

    /// Puts `qualifier` before the name of the symbol that was outlined last.
    pub fn qualify(&mut self, qualifier: impl Into<Cow<'t, str>>) {
        let qualifier = self.intern(qualifier);
        if let Some(last) = self.outline.last_mut() {
            last.qualifier = qualifier;
        }
    }

    // Scopes

    pub fn scope(&self) -> ScopeId {
        self.scope
    }

    pub fn scope_at(&self, id: ScopeId) -> Scope {
        self.scopes[id.index()]
    }

    /// From the current scope out to the file's.
    pub fn open_scopes(&self) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(self.scope), |&id| (id != ScopeId::FILE).then(|| self.scope_at(id).parent))
    }

    /// The innermost open scope whose kind passes the test, else the file's.
    pub fn nearest(&self, test: impl Fn(ScopeKind) -> bool) -> ScopeId {
        self.open_scopes().find(|&id| test(self.scope_at(id).kind())).unwrap_or(ScopeId::FILE)
    }

    pub fn scope_kind(&self) -> ScopeKind {
        self.scope_at(self.scope).kind()
    }

    /// Whether the walk is inside some function, where variables are no symbols.
    pub fn is_local(&self) -> bool {
        self.nearest(|kind| kind == ScopeKind::Function) != ScopeId::FILE
    }

    /// Walks the body of `owner`. For a function, what [`Builder::returns`] was told becomes its value.
    pub fn body<T>(&mut self, owner: DefId, kind: ScopeKind, walk: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.add_scope(owner, kind);
        self.def(owner).body = scope;
        let outer_flags = self.ambient;
        self.ambient = (outer_flags | self.def(owner).flags) & Flags::TEST;
        let outer_returns = (kind == ScopeKind::Function).then(|| std::mem::take(&mut self.returns));
        let result = self.in_scope(scope, walk);
        if let Some(outer_returns) = outer_returns {
            let returns = std::mem::replace(&mut self.returns, outer_returns);
            self.def(owner).value = if returns.is_empty() { ExprId::NULL } else { self.union(&returns) };
        }
        self.ambient = outer_flags;
        result
    }

    pub fn block<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.add_scope(self.scope_at(self.scope).owner, ScopeKind::Block);
        self.in_scope(scope, walk)
    }

    pub fn in_scope<T>(&mut self, scope: ScopeId, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = walk(self);
        self.scope = outer;
        result
    }

    pub fn flagged<T>(&mut self, flags: Flags, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.ambient;
        self.ambient |= flags;
        let result = walk(self);
        self.ambient = outer;
        result
    }

    fn add_scope(&mut self, owner: DefId, kind: ScopeKind) -> ScopeId {
        self.scopes.push(Scope { parent: self.scope, owner, bases: ExprId::NONE, kind: kind.into_integer() });
        ScopeId(self.scopes.len() as u32 - 1)
    }

    /// Gives the class whose body is being walked its bases.
    pub fn set_bases(&mut self, bases: &[ExprId]) {
        if bases.len() > 1 {
            self.intern(SEVERAL_BASES);
        }
        if !bases.is_empty() {
            self.scopes[self.scope.index()].bases = self.tuple(bases);
        }
    }

    /// Records a value that the function being walked returns.
    pub fn returns(&mut self, value: ExprId) {
        let function = self.scope_at(self.nearest(|kind| kind == ScopeKind::Function)).owner;
        self.expect(value, |builder| builder.push(Op::Returned, Role::Implicit, 0, 0, function.0));
        self.returns.push(value);
    }

    /// If `value` is a function or object literal, tells it a value of the type that its place expects.
    pub fn expect(&mut self, value: ExprId, expected: impl FnOnce(&mut Self) -> ExprId) {
        let expr = self.exprs[value.index()];
        if let Some(body) = (expr.op() == Op::Def).then(|| self.def(expr.def()).body()).flatten() {
            self.scopes[body.index()].bases = expected(self);
        }
    }

    // Expressions

    fn push(&mut self, op: Op, role: Role, number: u32, at: u32, operand: u32) -> ExprId {
        self.exprs.push(Expr::new(op, role, number, at, operand));
        ExprId(self.exprs.len() as u32 - 1)
    }

    /// An occurrence that is no node of its own, such as a word inside a string.
    pub fn occurrence(&mut self, op: Op, role: Role, span: Range<usize>, operand: ExprId) -> ExprId {
        let name = self.intern(&self.text[span.clone()]);
        self.mark_seen(span.start as u32);
        let operand = if op == Op::Name { self.scope.0 } else { operand.0 };
        self.push(op, role, name.0, span.start as u32, operand)
    }

    pub fn name(&mut self, node: Node, role: Role) -> ExprId {
        self.occurrence(Op::Name, role, node.range(), ExprId::NONE)
    }

    pub fn member(&mut self, receiver: ExprId, node: Node, role: Role) -> ExprId {
        self.occurrence(Op::Member, role, node.range(), receiver)
    }

    /// A name that is a member of `receiver` if there is one, and else is looked up as a bare name.
    pub fn key(&mut self, receiver: ExprId, node: Node, role: Role) -> ExprId {
        let bare = self.implicit_name(self.source(node));
        let both = self.tuple(&[receiver, bare]);
        self.occurrence(Op::Key, role, node.range(), both)
    }

    pub fn keyword(&mut self, call: ExprId, node: Node) -> ExprId {
        self.occurrence(Op::Keyword, Role::Write, node.range(), call)
    }

    /// A name that the source implies without spelling it.
    pub fn implicit_name(&mut self, name: impl Into<Cow<'t, str>>) -> ExprId {
        let name = self.intern(name);
        self.push(Op::Name, Role::Implicit, name.0, 0, self.scope.0)
    }

    /// A member that the source implies: a tuple's `0`, or one of the prelude's, such as `__element__`.
    pub fn implicit_member(&mut self, receiver: ExprId, name: impl Into<Cow<'t, str>>) -> ExprId {
        if !receiver.is_some() {
            return ExprId::NONE;
        }
        let name = self.intern(name);
        self.push(Op::Member, Role::Implicit, name.0, 0, receiver.0)
    }

    /// What a loop over `collection` gives.
    pub fn element(&mut self, collection: ExprId) -> ExprId {
        self.implicit_member(collection, crate::engine::lang::ELEMENT)
    }

    /// Records a string's words if it is a name or a dotted path, by which code may be reached at run time.
    pub fn text(&mut self, content: Range<usize>) {
        let is_name = |word: &str| {
            word.starts_with(|first: char| !first.is_numeric())
                && word.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
        };
        let text = self.text;
        let words = text[content.clone()].split(['.', ':']);
        if content.len() <= MAX_PATH_BYTES && words.clone().all(is_name) {
            let (mut at, mut before) = (content.start, ExprId::NONE);
            for word in words {
                before = self.occurrence(Op::Text, Role::Text, at..at + word.len(), before);
                at += word.len() + 1;
            }
        }
    }

    pub fn module(&mut self, specifier: impl Into<Cow<'t, str>>, at: u32) -> ExprId {
        let name = self.intern(specifier);
        self.push(Op::Module, Role::Implicit, name.0, at, self.scope.0)
    }

    /// The prelude's type of this name, with these type arguments.
    pub fn builtin(&mut self, name: &'static str, arguments: &[ExprId]) -> ExprId {
        let name = self.intern(name);
        let ty = match self.builtins.get(&name) {
            Some(&known) => known,
            None => {
                let ty = self.push(Op::Builtin, Role::Implicit, name.0, 0, 0);
                // Literals are many, so they all share this instance.
                self.instance(ty);
                *self.builtins.entry(name).or_insert(ty)
            }
        };
        if arguments.iter().any(|argument| argument.is_some()) { self.apply(ty, arguments) } else { ty }
    }

    /// A value of the prelude's type of this name, holding values like these.
    pub fn literal(&mut self, name: &'static str, contents: &[ExprId]) -> ExprId {
        let types: Vec<_> = contents
            .iter()
            .map(|&value| if self.is_literal(value) { ExprId::NONE } else { self.type_of(value) })
            .collect();
        let ty = self.builtin(name, &types);
        if self.exprs[ty.index()].op() == Op::Builtin { ExprId(ty.0 + 1) } else { self.instance(ty) }
    }

    /// A literal list of these items.
    pub fn collection(&mut self, name: &'static str, items: &[ExprId]) -> ExprId {
        /// A longer literal is a table of data, whose items' types are not worth their space.
        const MAX_TYPED_ITEMS: usize = 8;
        let is_typed = items.len() <= MAX_TYPED_ITEMS && !items.iter().all(|&item| self.is_literal(item));
        let item = if is_typed { self.union(items) } else { ExprId::NONE };
        self.literal(name, &[item])
    }

    /// Whether a value is of a built-in type, and known to hold nothing of the project's.
    pub fn is_literal(&self, value: ExprId) -> bool {
        value == ExprId::NULL
            || value == ExprId::SCALAR
            || value.is_some() && self.exprs[value.index() - 1].op() == Op::Builtin
    }

    /// A call. `arguments` walks the arguments, and is given the call for the sake of [`Builder::keyword`].
    pub fn call(&mut self, callee: ExprId, arguments: impl FnOnce(&mut Self, ExprId) -> Vec<ExprId>) -> ExprId {
        self.set_role(callee, Role::Call);
        let call = self.push(Op::Call, Role::Implicit, 0, 0, callee.0);
        let arguments = arguments(self, call);
        let list = add_list(&mut self.lists, arguments.iter().copied());
        self.exprs[call.index()] = self.exprs[call.index()].with(Role::Implicit, list);
        for (position, &argument) in arguments.iter().enumerate() {
            self.expect(argument, |builder| builder.argument(call, position));
        }
        call
    }

    /// A value of the type that `call` expects at this position.
    pub fn argument(&mut self, call: ExprId, position: usize) -> ExprId {
        self.push(Op::Argument, Role::Implicit, position as u32, 0, call.0)
    }

    /// Changes the role of a name that was taken to be read, looking through type arguments.
    pub fn set_role(&mut self, id: ExprId, role: Role) {
        let expr = self.exprs[id.index()];
        if expr.role() == Role::Read {
            self.exprs[id.index()] = expr.with(role, expr.number());
        }
    }

    pub fn expr(&self, id: ExprId) -> Expr {
        self.exprs[id.index()]
    }

    fn with_list(&mut self, op: Op, operand: ExprId, items: &[ExprId]) -> ExprId {
        let list = add_list(&mut self.lists, items.iter().copied());
        self.push(op, Role::Implicit, list, 0, operand.0)
    }

    pub fn apply(&mut self, generic: ExprId, arguments: &[ExprId]) -> ExprId {
        if generic.is_some() { self.with_list(Op::Apply, generic, arguments) } else { generic }
    }

    pub fn tuple(&mut self, items: &[ExprId]) -> ExprId {
        self.with_list(Op::Tuple, ExprId::NONE, items)
    }

    pub fn union(&mut self, alternatives: &[ExprId]) -> ExprId {
        match alternatives {
            [] => ExprId::NONE,
            [first, rest @ ..] if rest.iter().all(|other| other == first) => *first,
            _ => self.with_list(Op::Union, ExprId::NONE, alternatives),
        }
    }

    pub fn matched(&mut self, value: ExprId, pattern: ExprId) -> ExprId {
        self.with_list(Op::Matched, value, &[pattern])
    }

    pub fn instance(&mut self, ty: ExprId) -> ExprId {
        self.unary(Op::Instance, ty)
    }

    pub fn type_of(&mut self, value: ExprId) -> ExprId {
        self.unary(Op::TypeOf, value)
    }

    fn unary(&mut self, op: Op, operand: ExprId) -> ExprId {
        if operand <= ExprId::ANY { operand } else { self.push(op, Role::Implicit, 0, 0, operand.0) }
    }

    pub fn value_of(&mut self, def: DefId) -> ExprId {
        self.push(Op::Def, Role::Implicit, 0, 0, def.0)
    }

    /// [`Op::This`] or [`Op::Super`] of the class around this place.
    pub fn receiver(&mut self, op: Op) -> ExprId {
        match self.nearest(|kind| kind == ScopeKind::Class) {
            ScopeId::FILE => ExprId::NONE,
            class => self.push(op, Role::Implicit, 0, 0, class.0),
        }
    }

    /// Records the identifiers below `node` that the walk has passed over.
    pub fn sweep(&mut self, node: Node) {
        for leaf in node.descendants().filter(Node::is_identifier) {
            // Even an ignored name is mentioned, so that the index can narrow a structural query.
            self.intern(self.source(leaf));
            if self.seen[leaf.start() as usize / 64] & 1 << (leaf.start() % 64) == 0 {
                self.occurrence(Op::Stray, Role::Read, leaf.range(), ExprId::NONE);
            }
        }
    }
}
