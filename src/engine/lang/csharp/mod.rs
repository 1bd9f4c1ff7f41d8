//! C#.

mod extract;

use super::{Editing, Language, NodeKinds, Place, Rules};
use crate::engine::facts::{Kind, Role};

pub static CSHARP: Language = Language {
    name: "csharp",
    extensions: &["cs", "csx"],
    grammar: || tree_sitter_c_sharp::LANGUAGE.into(),
    extract: extract::file,
    nodes: NodeKinds {
        identifiers: &["identifier"],
        nesting: &[
            "if_statement",
            "for_statement",
            "foreach_statement",
            "while_statement",
            "do_statement",
            "switch_statement",
            "try_statement",
        ],
        handlers: &["catch_clause"],
    },
    rules: &Rules {
        family: "csharp",
        // A `global using`, in any file or in the project's, may bring it in.
        unbound: |_, _, _| Some(Place::Unknown),
        admits: |role, kind| {
            (kind != Kind::Constructor || role == Role::Implicit)
                && (role != Role::Type || kind.is_type() || matches!(kind, Kind::Namespace | Kind::Import))
        },
        entry_point: "Main",
        is_test: |path| path.ends_with("Test.cs") || path.ends_with("Tests.cs"),
        injects: true,
        implicit_receiver: true,
        overloads: true,
        ..Rules::PLAIN
    },
    editing: &Editing {
        keywords: "abstract as base bool break byte case catch char checked class const continue decimal default \
            delegate do double else enum event explicit extern false finally fixed float for foreach goto if \
            implicit in int interface internal is lock long namespace new null object operator out override \
            params private protected public readonly ref return sbyte sealed short sizeof stackalloc static \
            string struct switch this throw true try typeof uint ulong unchecked unsafe ushort using virtual \
            void volatile while",
        is_special: |name, _| {
            matches!(name, "Main" | "ToString" | "Equals" | "GetHashCode" | "GetEnumerator" | "Deconstruct")
        },
        ..Editing::PLAIN
    },
    ..Language::PLAIN
};
