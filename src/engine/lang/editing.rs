//! What edits and structural queries need to be told of a language.

use std::ops::Range;

use super::{Modules, Node};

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
    /// The words that cannot be names, with spaces between them.
    pub keywords: &'static str,
    pub members_may_be_keywords: bool,
    /// What a name may hold besides letters, digits and underscores.
    pub sigils: &'static str,
    /// Whether the language or its standard library calls a function by this name.
    pub is_special: fn(name: &str, is_member: bool) -> bool,
    /// Whether an import is of the standard library, all of whose interfaces `is_special` knows.
    pub is_standard: fn(specifier: &str) -> bool,
    /// The functions by which a string comes to name code.
    pub reflection: &'static [&'static str],
    /// Where a file's templates may be filled in with the value of a name.
    pub placeholders: fn(text: &str, name: &str, is_member: bool) -> Vec<usize>,
    /// Why a use would not work under a new name that is valid in itself.
    pub objection: fn(old: &str, new: &str, &Usage) -> Option<&'static str>,
    /// Whether a name is both a key and its value, as in `{ name }`. Without this, a rename parses no file.
    pub is_shorthand: Option<fn(name: Node) -> bool>,
    /// The words before a shorthand that belong to its value.
    pub binding_modes: &'static [&'static str],
    /// A file is named after its type, and follows its rename.
    pub types_name_files: bool,
    pub modules: Option<&'static Modules>,
}

/// A place where a name that is being renamed is spelled.
pub struct Usage<'u> {
    /// `None` in a language without shorthands.
    pub name: Option<Node<'u>>,
    pub path: &'u str,
    /// The file of the definition.
    pub home: &'u str,
    pub is_member: bool,
    pub is_variable: bool,
    /// It follows a dot or the like.
    pub is_qualified: bool,
    /// It is bare, and its file neither defines nor imports it by name.
    pub is_unimported: bool,
}

/// The part of a shorthand that a rename is about.
pub enum Side {
    Key,
    Value,
    Both,
}

impl Editing {
    pub const PLAIN: Editing = Editing {
        pattern_contexts: &[("", "\n"), ("", ";\n"), ("class C {\n", "\n}"), ("class C { void f() {\n", ";\n} }")],
        statements_around: |_, _, _| None,
        bare_tokens: "",
        hidden_errors: |_| Vec::new(),
        is_prose: false,
        empty_block: "",
        keywords: "",
        members_may_be_keywords: false,
        sigils: "",
        is_special: |_, _| false,
        is_standard: |_| false,
        reflection: &[],
        placeholders: |_, _, _| Vec::new(),
        objection: |_, _, _| None,
        is_shorthand: None,
        binding_modes: &[],
        types_name_files: false,
        modules: None,
    };

    /// Whether a text has the form of an identifier.
    pub fn is_word(&self, text: &str) -> bool {
        let is_start = |letter: char| letter.is_alphabetic() || letter == '_' || self.sigils.contains(letter);
        text.starts_with(is_start) && text.chars().all(|letter| is_start(letter) || letter.is_ascii_digit())
    }

    pub fn is_name(&self, text: &str) -> bool {
        self.is_word(text) && !self.keywords.split(' ').any(|keyword| keyword == text)
    }
}
