//! Python's statements and definitions.

mod expression;

use self::expression::{annotation, expression, value_in};
use crate::engine::facts::{Builder, DefId, ExprId, Flags, Kind, Op, Role, STAR, ScopeId, ScopeKind};
use crate::engine::lang::{Node, UNWRAPPED};

pub fn file(b: &mut Builder, root: Node) {
    statements(b, root);
    let lists: Vec<_> = root
        .descendants()
        .filter(|node| node.is_identifier() && node.text() == "__all__")
        .filter_map(|name| name.parent())
        .collect();
    let strings = lists.iter().flat_map(|list| list.descendants()).filter(|node| node.kind() == "string_content");
    let listed: Vec<_> = strings.map(|name| name.text()).collect();
    let is_literal =
        |list: &Node| list.field("right").is_some_and(|right| !right.descendants().any(|node| node.is_identifier()));
    let is_complete = !lists.is_empty() && lists.iter().all(is_literal);
    b.flag_top_level(Flags::UNLISTED, |name| {
        name != STAR && (is_complete || name.starts_with('_')) && !listed.contains(&name)
    });
}

fn statements(b: &mut Builder, block: Node) {
    block.named().for_each(|child| statement(b, child));
}

fn statement(b: &mut Builder, node: Node) {
    match node.kind() {
        "expression_statement"
        | "block"
        | "else_clause"
        | "finally_clause"
        | "with_clause"
        | "with_statement"
        | "ERROR" => statements(b, node),
        "function_definition" => function(b, node, node),
        "class_definition" => class(b, node, node),
        "decorated_definition" => match node.field("definition") {
            Some(inner) if inner.kind() == "class_definition" => class(b, inner, node),
            Some(inner) => function(b, inner, node),
            None => statements(b, node),
        },
        "assignment" => _ = assignment(b, node),
        "augmented_assignment" => augmented_assignment(b, node),
        "import_statement" => node.fields("name").for_each(|name| import(b, name)),
        "import_from_statement" => import_from(b, node),
        "future_import_statement" => b.ignore(node),
        "return_statement" => {
            let value = node.first().map_or(ExprId::NULL, |value| expression(b, value));
            b.returns(value);
        }
        "if_statement" | "elif_clause" => b.flagged(Flags::CONDITIONAL, |b| branch(b, node)),
        "try_statement" => b.flagged(Flags::CONDITIONAL, |b| statements(b, node)),
        "while_statement" => b.flagged(Flags::CONDITIONAL | Flags::REPEATED, |b| statements(b, node)),
        "for_statement" => b.flagged(Flags::CONDITIONAL | Flags::REPEATED, |b| {
            loop_header(b, node, variable_scope(b));
            node.field("body").into_iter().chain(node.field("alternative")).for_each(|part| statement(b, part));
        }),
        "except_clause" => node.named().for_each(|part| match part.kind() {
            "as_pattern" => bind_as(b, part, |b, caught| b.instance(caught)),
            _ => statement(b, part),
        }),
        "with_item" => match node.first() {
            Some(item) if item.kind() == "as_pattern" => bind_as(b, item, entered),
            _ => statements(b, node),
        },
        "match_statement" => b.flagged(Flags::CONDITIONAL, |b| match_cases(b, node)),
        "global_statement" | "nonlocal_statement" => {
            node.named().for_each(|name| redirect(b, name, node.kind() == "global_statement"))
        }
        "type_alias_statement" => type_alias(b, node),
        _ => _ = expression(b, node),
    }
}

/// Blocks are no scopes in Python; the builder's only hold narrowings and comprehensions.
fn variable_scope(b: &Builder) -> ScopeId {
    b.nearest(|kind| kind != ScopeKind::Block)
}

fn define(b: &mut Builder, name: Node, kind: Kind) -> DefId {
    b.define_at(variable_scope(b), b.source(name), name.start(), kind)
}

/// Walks decorators, and returns the last word of each.
fn decorators<'s>(b: &mut Builder, whole: Node<'s>) -> Vec<&'s str> {
    let applied = whole.children().filter(|child| child.kind() == "decorator").filter_map(Node::first);
    let word =
        |node: Node<'s>| node.text().split('(').next().and_then(|path| path.rsplit('.').next()).unwrap_or_default();
    applied
        .inspect(|&node| {
            let decorator = expression(b, node);
            b.set_role(decorator, Role::Call)
        })
        .map(word)
        .collect()
}

fn function(b: &mut Builder, node: Node, whole: Node) {
    let decorators = decorators(b, whole);
    let Some(name) = node.field("name") else { return statements(b, node) };
    let in_class = b.scope_at(variable_scope(b)).kind() == ScopeKind::Class;
    let def = define(b, name, if in_class { Kind::Method } else { Kind::Function });
    let has = |word: &str| decorators.contains(&word);
    let flags = &mut b.def(def).flags;
    flags.set(
        Flags::PROPERTY,
        decorators.iter().any(|word| word.ends_with("property")) || has("setter") || has("deleter"),
    );
    flags.set(Flags::STATIC, has("staticmethod"));
    b.outline_node(def, whole, node, node.field("body"), "");
    let receiver = match in_class && !has("staticmethod") {
        true if has("classmethod") || ["__new__", "__init_subclass__"].contains(&name.text()) => {
            let this = b.receiver(Op::This);
            b.type_of(this)
        }
        true => b.receiver(Op::This),
        false => ExprId::NONE,
    };
    let takes_fixtures = name.text().starts_with("test") || has("fixture");
    signature_and_body(b, def, node, receiver, takes_fixtures);
}

/// The parameters, annotations and body of a function or lambda.
fn signature_and_body(b: &mut Builder, def: DefId, node: Node, mut receiver: ExprId, takes_fixtures: bool) {
    let outer = b.scope();
    b.body(def, ScopeKind::Function, |b| {
        let has_type_parameters = type_parameters(b, node.field("type_parameters"));
        let annotations = if has_type_parameters { b.scope() } else { outer };
        for parameter in node.inside("parameters") {
            let name = parameter.descendants().find(Node::is_identifier);
            let Some(name) = name.filter(|_| !parameter.kind().ends_with("separator")) else { continue };
            let mut ty =
                parameter.field("type").map_or(ExprId::NONE, |ty| b.in_scope(annotations, |b| annotation(b, ty)));
            let default = parameter.field("value").map(|value| b.in_scope(outer, |b| expression(b, value)));
            let stars = parameter.text().bytes().take_while(|&byte| byte == b'*').count();
            ty = match stars {
                1 => b.builtin("list", &[ty]),
                2 => b.builtin("dict", &[ExprId::NONE, ty]),
                _ => ty,
            };
            let receiver = std::mem::take(&mut receiver);
            if takes_fixtures && !receiver.is_some() {
                // pytest passes the fixture that has the parameter's name.
                b.occurrence(Op::Member, Role::Text, name.range(), ExprId::NONE);
            }
            let id = b.define(name, Kind::Parameter);
            let defined = b.def(id);
            defined.ty = ty;
            defined.flags.set(Flags::OPTIONAL, default.is_some());
            defined.flags.set(Flags::VARIADIC, stars > 0);
            if stars == 0 && receiver.is_some() {
                defined.flags |= Flags::RECEIVER;
                defined.value = receiver;
            }
        }
        b.def(def).ty =
            node.field("return_type").map_or(ExprId::NONE, |ty| b.in_scope(annotations, |b| annotation(b, ty)));
        match node.field("body") {
            Some(body) if node.kind() == "lambda" => {
                let value = expression(b, body);
                b.returns(value);
            }
            body => body.into_iter().for_each(|body| statements(b, body)),
        }
        node.children().filter(|child| child.kind() == "ERROR").for_each(|error| statements(b, error));
    });
}

fn type_parameters(b: &mut Builder, list: Option<Node>) -> bool {
    for parameter in list.into_iter().flat_map(Node::named) {
        if let Some(name) = parameter.descendants().find(Node::is_identifier) {
            let def = b.define(name, Kind::TypeParameter);
            let bound = parameter.child("constrained_type").and_then(|constrained| constrained.named().nth(1));
            b.def(def).ty = bound.map_or(ExprId::NONE, |bound| annotation(b, bound));
        }
    }
    list.is_some()
}

fn class(b: &mut Builder, node: Node, whole: Node) {
    decorators(b, whole);
    let Some(name) = node.field("name") else { return statements(b, node) };
    let walk_bases = |b: &mut Builder| -> Vec<ExprId> {
        let walked = node.inside("superclasses").map(|base| match base.kind() {
            "keyword_argument" => {
                base.field("name").into_iter().for_each(|keyword| b.ignore(keyword));
                value_in(b, base, "value");
                None
            }
            _ => Some(annotation(b, base)),
        });
        walked.flatten().collect()
    };
    let generic = node.field("type_parameters");
    let bases = generic.is_none().then(|| walk_bases(b));
    let def = define(b, name, Kind::Class);
    b.outline_node(def, whole, node, node.field("body"), "");
    let is_protocol = node
        .inside("superclasses")
        .any(|base| base.text().split('[').next().is_some_and(|name| name.ends_with("Protocol")));
    b.def(def).flags.set(Flags::DECLARATION, is_protocol);
    b.body(def, ScopeKind::Class, |b| {
        type_parameters(b, generic);
        let bases = bases.unwrap_or_else(|| walk_bases(b));
        b.set_bases(&bases);
        node.named().filter(|child| matches!(child.kind(), "block" | "ERROR")).for_each(|body| statements(b, body));
    });
}

fn type_alias(b: &mut Builder, node: Node) {
    let Some(left) = node.field("left") else { return };
    let Some(name) = left.descendants().find(Node::is_identifier) else { return };
    let def = define(b, name, Kind::Type);
    b.outline_node(def, node, node, None, "");
    b.body(def, ScopeKind::Block, |b| {
        type_parameters(b, left.descendants().find(|inner| inner.kind() == "type_parameter"));
        b.def(def).value = node.field("right").map_or(ExprId::NONE, |right| annotation(b, right));
    });
}

fn assignment(b: &mut Builder, node: Node) -> ExprId {
    let Some(left) = node.field("left") else { return ExprId::NONE };
    let declared = node.field("type");
    let is_alias = declared.is_some_and(|ty| ty.text().ends_with("TypeAlias"));
    let ty = declared.map_or(ExprId::NONE, |ty| annotation(b, ty));
    let right = node.field("right");
    let value = match right {
        Some(right) if left.text() == "__all__" => exported_names(b, right),
        Some(right) if right.kind() == "assignment" => assignment(b, right),
        Some(right) if is_alias => annotation(b, right),
        _ => value_in(b, node, "right"),
    };
    if ty.is_some() {
        b.expect(value, |b| b.instance(ty));
    }
    let statement = std::iter::successors(Some(node), Node::parent)
        .take_while(|outer| outer.kind() != "block" && outer.kind() != "module")
        .last();
    let binding = Binding { scope: variable_scope(b), ty: if is_alias { ExprId::NONE } else { ty }, statement };
    let bound = bind(b, left, value, binding);
    let maker = right.and_then(|right| right.field("function")).map_or("", |function| function.text());
    if let Some((def, call)) = bound.zip(right).filter(|_| maker.rsplit('.').next() == Some("TypeVar")) {
        let limit =
            call.inside("arguments").find(|argument| argument.field("name").is_some_and(|name| name.text() == "bound"));
        let limit =
            limit.and_then(|limit| limit.field("value")).map(|limit| limit.text().trim_matches(['"', '\'']).to_owned());
        b.def(def).ty = limit.map_or(ExprId::NONE, |limit| b.implicit_name(limit));
        b.def(def).set_kind(Kind::TypeParameter);
    }
    value
}

fn augmented_assignment(b: &mut Builder, node: Node) {
    let target = value_in(b, node, "left");
    b.set_role(target, Role::Write);
    match node.field("right") {
        Some(right) if node.field("left").is_some_and(|left| left.text() == "__all__") => exported_names(b, right),
        _ => value_in(b, node, "right"),
    };
}

/// The strings of `__all__` are uses of those names.
fn exported_names(b: &mut Builder, node: Node) -> ExprId {
    match node.kind() {
        "string" => node.child("string_content").into_iter().for_each(|name| _ = b.name(name, Role::Import)),
        "list" | "tuple" | "binary_operator" | "expression_list" | "parenthesized_expression" | "argument_list" => {
            node.named().for_each(|item| _ = exported_names(b, item));
        }
        _ => _ = expression(b, node),
    }
    ExprId::SCALAR
}

#[derive(Clone, Copy)]
struct Binding<'s> {
    scope: ScopeId,
    ty: ExprId,
    /// The assignment, whose variables are symbols outside functions.
    statement: Option<Node<'s>>,
}

impl Binding<'_> {
    fn plain(scope: ScopeId) -> Self {
        Binding { scope, ty: ExprId::NONE, statement: None }
    }
}

/// Assigns `value` to a target, and returns the variable if the target is a bare name.
fn bind(b: &mut Builder, target: Node, value: ExprId, binding: Binding) -> Option<DefId> {
    match target.kind() {
        "identifier" => return bind_name(b, target, value, binding),
        "attribute" => {
            let (object, name) = (target.field("object")?, target.field("attribute")?);
            let receiver = expression(b, object);
            b.member(receiver, name, Role::Write);
            let parameter = *b.find(object.text()).map(|found| b.def(found))?;
            if parameter.is(Flags::RECEIVER) {
                let method = b.scope_at(parameter.scope).owner;
                let class = b.def(method).scope;
                let field = b.define_at(class, b.source(name), name.start(), Kind::Field);
                let field = b.def(field);
                (field.ty, field.value) = (binding.ty, value);
                field.flags |= Flags::MEMBER_ONLY | Flags::CONDITIONAL;
            }
        }
        "pattern_list" | "tuple_pattern" | "list_pattern" | "tuple" | "list" | "expression_list" => {
            let mut whole = value;
            for (position, part) in target.named().enumerate() {
                // After a starred name, positions count from an unknown end.
                whole = if part.text().starts_with('*') { ExprId::NONE } else { whole };
                let item = b.implicit_member(whole, position.to_string());
                bind(b, part, item, Binding { ty: ExprId::NONE, ..binding });
            }
        }
        "parenthesized_expression" | "as_pattern_target" | "list_splat_pattern" | "list_splat" => {
            _ = bind(b, target.first()?, value, binding)
        }
        _ => _ = expression(b, target),
    }
    None
}

fn bind_name(b: &mut Builder, name: Node, value: ExprId, binding: Binding) -> Option<DefId> {
    let earlier = b.find(name.text()).map(|found| *b.def(found));
    if earlier.is_some_and(|earlier| earlier.is(Flags::NARROWING) && earlier.scope == binding.scope) {
        // Declared `global` or `nonlocal`: this is one more value of the outer variable.
        let outer = b.expr(earlier?.value).scope();
        let def = b.define_at(outer, b.source(name), name.start(), Kind::Variable);
        b.def(def).value = value;
        b.def(def).flags |= Flags::CONDITIONAL;
        return None;
    }
    let kind = match b.scope_at(binding.scope).kind() {
        ScopeKind::Class => Kind::Field,
        ScopeKind::Module if !name.text().contains(char::is_lowercase) && name.text() != "_" => Kind::Constant,
        _ => Kind::Variable,
    };
    let def = b.define_at(binding.scope, b.source(name), name.start(), kind);
    (b.def(def).ty, b.def(def).value) = (binding.ty, value);
    if earlier.is_some_and(|earlier| earlier.is(Flags::NARROWING)) && binding.scope == variable_scope(b) {
        // What `isinstance` said of the old value ends here.
        let fresh = b.in_scope(binding.scope, |b| b.implicit_name(b.source(name)));
        b.in_scope(earlier?.scope, |b| b.narrow(b.source(name), fresh, ExprId::NONE));
    }
    let is_symbol = matches!(b.scope_at(binding.scope).kind(), ScopeKind::Module | ScopeKind::Class);
    if let Some(statement) = binding.statement.filter(|_| is_symbol) {
        let value = statement.first().and_then(|assignment| assignment.field("right"));
        b.outline_node(def, statement, statement, value.filter(Node::is_long), "");
    }
    Some(def)
}

/// `global x` and `nonlocal x` make the function's `x` stand for an outer one.
fn redirect(b: &mut Builder, name: Node, global: bool) {
    let own = variable_scope(b);
    if own == ScopeId::FILE {
        b.name(name, Role::Write);
        return;
    }
    let enclosing = b.in_scope(b.scope_at(own).parent, |b| {
        b.find(name.text()).map_or(variable_scope(b), |found| b.def(found).scope)
    });
    let outer = b.in_scope(if global { ScopeId::FILE } else { enclosing }, |b| b.name(name, Role::Write));
    b.in_scope(own, |b| b.narrow(b.source(name), outer, ExprId::NONE));
}

/// An `if` or `elif`, whose body knows what `isinstance` checked.
fn branch(b: &mut Builder, node: Node) {
    value_in(b, node, "condition");
    let checks: Vec<_> = node.field("condition").into_iter().flat_map(instance_checks).collect();
    let walk = |b: &mut Builder| node.field("consequence").into_iter().for_each(|body| statements(b, body));
    if checks.is_empty() {
        walk(b);
    } else {
        let narrowed: Vec<_> = checks
            .into_iter()
            .map(|(name, class)| (name, b.implicit_name(b.source(name)), implicit_type(b, class)))
            .collect();
        b.block(|b| {
            narrowed.into_iter().for_each(|(name, value, ty)| b.narrow(b.source(name), value, ty));
            walk(b);
        });
    }
    node.named()
        .filter(|part| part.field_name() == "alternative" || part.kind() == "ERROR")
        .for_each(|part| statement(b, part));
}

/// The variables and classes of the `isinstance` calls that must all hold for a condition to.
fn instance_checks(condition: Node) -> Vec<(Node, Node)> {
    if condition.kind() == "parenthesized_expression" || condition.kind() == "boolean_operator" && condition.has("and")
    {
        return condition.named().flat_map(instance_checks).collect();
    }
    let mut arguments = condition.inside("arguments");
    let is_check = condition.field("function").is_some_and(|function| function.text() == "isinstance");
    arguments.next().filter(|name| is_check && name.is_identifier()).zip(arguments.next()).into_iter().collect()
}

/// A class, or tuple of them, whose names were already recorded.
fn implicit_type(b: &mut Builder, node: Node) -> ExprId {
    match (node.kind(), node.field("object"), node.field("attribute")) {
        ("identifier", ..) => b.implicit_name(b.source(node)),
        (_, Some(object), Some(name)) => {
            let object = implicit_type(b, object);
            b.implicit_member(object, b.source(name))
        }
        ("tuple" | "binary_operator", ..) => {
            let classes: Vec<_> = node.named().map(|class| implicit_type(b, class)).collect();
            b.union(&classes)
        }
        _ => ExprId::NONE,
    }
}

fn loop_header(b: &mut Builder, node: Node, scope: ScopeId) {
    let collection =
        node.fields("right").filter(Node::is_named).map(|right| expression(b, right)).last().unwrap_or_default();
    let element = b.element(collection);
    node.field("left").and_then(|target| bind(b, target, element, Binding::plain(scope)));
}

fn entered(b: &mut Builder, manager: ExprId) -> ExprId {
    b.implicit_member(manager, UNWRAPPED)
}

/// `X as name`, where the name gets what `derive` makes of X.
fn bind_as(b: &mut Builder, pattern: Node, derive: impl FnOnce(&mut Builder, ExprId) -> ExprId) {
    let source = pattern.first().map_or(ExprId::NONE, |source| expression(b, source));
    let value = derive(b, source);
    pattern.field("alias").and_then(|target| bind(b, target, value, Binding::plain(variable_scope(b))));
}

fn match_cases(b: &mut Builder, node: Node) {
    let subject = node.fields("subject").map(|subject| expression(b, subject)).last().unwrap_or_default();
    for case in node.inside("body") {
        for part in case.named() {
            if part.kind() == "case_pattern" { _ = pattern(b, part, subject) } else { statement(b, part) }
        }
    }
}

/// Walks a `case` pattern, and returns the value as the pattern narrows it.
fn pattern(b: &mut Builder, node: Node, value: ExprId) -> ExprId {
    let parts: Vec<_> = node.named().collect();
    match (node.kind(), parts.as_slice()) {
        ("identifier", _) => _ = bind(b, node, value, Binding::plain(variable_scope(b))),
        ("case_pattern" | "dotted_name", [only]) => return pattern(b, *only, value),
        ("dotted_name", _) => _ = expression(b, node),
        ("as_pattern", [inner, name]) => {
            let narrowed = pattern(b, *inner, value);
            pattern(b, *name, narrowed);
        }
        ("class_pattern", [class, arguments @ ..]) => {
            let class = expression(b, *class);
            let instance = b.instance(class);
            for argument in arguments {
                let keyword = argument.child("keyword_pattern").map(|keyword| keyword.named().collect::<Vec<_>>());
                match keyword.as_deref() {
                    Some([name, rest @ ..]) => {
                        let field = b.member(instance, *name, Role::Read);
                        rest.iter().for_each(|inner| _ = pattern(b, *inner, field));
                    }
                    _ => _ = pattern(b, *argument, ExprId::NONE),
                }
            }
            return instance;
        }
        _ => parts.iter().for_each(|part| _ = pattern(b, *part, ExprId::NONE)),
    }
    value
}

fn import(b: &mut Builder, item: Node) {
    let path = item.field("name").unwrap_or(item);
    b.ignore(path);
    // `import a.b` binds `a`, and runs `a.b`.
    let whole = b.module(b.source(path).replace(' ', ""), path.start());
    let Some(name) = item.field("alias").or(path.first()) else { return };
    let value = if item.field("alias").is_some() || name.end() == path.end() {
        whole
    } else {
        b.module(b.source(name), name.start())
    };
    let def = define(b, name, Kind::Import);
    b.def(def).value = value;
    b.def(def).flags |= Flags::CONDITIONAL;
}

fn import_from(b: &mut Builder, node: Node) {
    let Some(path) = node.field("module_name") else { return };
    b.ignore(path);
    let module = b.module(b.source(path).replace(' ', ""), path.start());
    if node.has("wildcard_import") {
        b.import_all(module, Flags::empty());
    }
    for item in node.fields("name") {
        let Some(name) = item.field("name").unwrap_or(item).first() else { continue };
        let value = b.member(module, name, Role::Import);
        let def = define(b, item.field("alias").unwrap_or(name), Kind::Import);
        b.def(def).value = value;
    }
}
