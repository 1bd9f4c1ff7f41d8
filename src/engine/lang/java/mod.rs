//! Java.

mod extract;
mod rewrite;

use super::{Language, NodeKinds, Place, Rules, file_name};
use crate::engine::facts::{Kind, Role};

pub static JAVA: Language = Language {
    name: "java",
    extensions: &["java"],
    grammar: || tree_sitter_java::LANGUAGE.into(),
    extract: extract::file,
    nodes: NodeKinds {
        identifiers: &["identifier", "type_identifier"],
        nesting: &[
            "if_statement",
            "for_statement",
            "enhanced_for_statement",
            "while_statement",
            "do_statement",
            "try_statement",
            "try_with_resources_statement",
            "switch_expression",
        ],
        handlers: &["catch_clause"],
    },
    rules: &RULES,
    editing: &rewrite::EDITING,
    ..Language::PLAIN
};

static RULES: Rules = Rules {
    family: "java",
    prelude: include_str!("prelude.txt"),
    manifests: &["pom.xml", "*.gradle"],
    submodule: |_, parent, name| Some(package(&format!("{parent}.{name}"), name).unwrap_or(Place::Outside)),
    unbound: |_, _, name| package(name, name),
    admits,
    admits_member: admits,
    is_test: |path| {
        ["Test.java", "Tests.java", "IT.java"].iter().any(|ending| path.ends_with(ending))
            || file_name(path).starts_with("Test")
    },
    plain_decorators: &["Deprecated", "FunctionalInterface", "SuppressWarnings"],
    injects: true,
    exact_arity: true,
    closed: true,
    implicit_receiver: true,
    overloads: true,
    ..Rules::PLAIN
};

/// By convention, a word that nothing defines is a package if it is in lower case.
fn package(dotted: &str, word: &str) -> Option<Place> {
    word.starts_with(char::is_lowercase).then(|| Place::Namespace(dotted.into()))
}

/// Methods, variables and types have separate names.
fn admits(role: Role, kind: Kind) -> bool {
    match role {
        Role::Call => kind == Kind::Method || kind == Kind::Function,
        Role::Type => kind.is_type(),
        Role::Read | Role::Write => !kind.is_function(),
        Role::Import => kind != Kind::Constructor,
        _ => true,
    }
}
