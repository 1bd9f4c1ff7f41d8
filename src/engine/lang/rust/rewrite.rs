//! What edits need to know of Rust.

use crate::engine::lang::{Editing, Node};

pub static EDITING: Editing = Editing {
    pattern_contexts: &[
        ("", "\n"),
        ("fn f() {\n", "\n}"),
        ("", ";\n"),
        ("type T = ", ";"),
        ("struct S {\n", "\n}"),
        ("fn f() { match x {\n", "\n} }"),
    ],
    bare_tokens: "token_tree",
    keywords: "Self _ abstract as async await become box break const continue crate do dyn else enum extern false final fn \
        for gen if impl in let loop macro match mod move mut override priv pub ref return self static struct super trait \
        true try type typeof unsafe unsized use virtual where while yield",
    is_special: |name, is_member| !is_member && name == "main",
    objection: |old, new, usage| {
        let gains_capital = new.starts_with(char::is_uppercase) && !old.starts_with(char::is_uppercase);
        (usage.is_variable && gains_capital).then_some("a pattern may take a name with a capital for a constant")
    },
    is_shorthand: Some(is_shorthand),
    binding_modes: &["ref", "mut"],
    modules: Some(&super::moves::MODULES),
    ..Editing::PLAIN
};

fn is_shorthand(name: Node) -> bool {
    let Some(parent) = name.parent() else { return false };
    // A macro's arguments are bare tokens, in which `Type { name, .. }` is told by its punctuation.
    let is_field_token = || {
        let mut earlier = std::iter::successors(name.previous(), Node::previous).map(|token| token.text());
        let before = earlier.find(|token| !EDITING.binding_modes.contains(token));
        let after = parent.children().find(|token| token.start() >= name.end()).map(|token| token.text());
        let is_literal = parent.previous().is_some_and(|head| {
            head.text().starts_with(char::is_uppercase) && head.text().contains(char::is_lowercase)
        });
        is_literal
            && parent.text().starts_with('{')
            && matches!(before, Some("{" | ","))
            && matches!(after, Some("," | "}"))
    };
    name.kind() == "shorthand_field_identifier"
        || parent.kind() == "shorthand_field_initializer"
        || parent.kind() == "token_tree" && is_field_token()
}
