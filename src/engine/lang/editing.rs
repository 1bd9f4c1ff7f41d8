//! What edits and structural queries need to be told of a language.

use std::ops::Range;

use super::Node;

type Ranges = Vec<Range<usize>>;

pub struct Editing {
    /// What to put before and after a pattern so that it parses, best first.
    pub pattern_contexts: &'static [(&'static str, &'static str)],
    /// The statements at these sorted offsets, if each parses alone and no match of the pattern can be larger.
    pub statements_around: fn(pattern: &str, text: &str, offsets: &[usize]) -> Option<Ranges>,
    /// The kind of node that holds code as bare tokens, in which no pattern matches.
    pub bare_tokens: &'static str,
    /// Where the code is wrong in ways that the grammar lets pass.
    pub hidden_errors: fn(root: Node) -> Vec<usize>,
    /// Any text is valid, whatever the grammar says.
    pub is_prose: bool,
    /// What a block must hold instead of nothing.
    pub empty_block: &'static str,
}

impl Editing {
    pub const PLAIN: Editing = Editing {
        pattern_contexts: &[("", "\n"), ("", ";\n"), ("class C {\n", "\n}"), ("class C { void f() {\n", ";\n} }")],
        statements_around: |_, _, _| None,
        bare_tokens: "",
        hidden_errors: |_| Vec::new(),
        is_prose: false,
        empty_block: "",
    };
}
