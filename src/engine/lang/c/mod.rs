//! C, and the extractor that C++ shares with it.

mod declaration;
mod extract;
mod keywords;
mod macros;
mod preprocessor;
mod tokens;

use std::sync::LazyLock;

use regex::Regex;

pub(super) use self::extract::Dialect;
pub(super) use self::preprocessor::repair;
use super::{Editing, Language, NodeKinds, Rules, file_name};
use crate::engine::facts::{Kind, Role};

pub static C: Language = Language {
    name: "c",
    extensions: &["c", "h"],
    grammar: || tree_sitter_c::LANGUAGE.into(),
    dialect: |text| is_cpp(text).then_some(&super::cpp::CPP),
    repair,
    extract: |b, root| Dialect::file(b, root, false),
    nodes: NodeKinds {
        identifiers: &["identifier", "field_identifier", "type_identifier"],
        nesting: &["if_statement", "for_statement", "while_statement", "do_statement", "switch_statement"],
        handlers: &[],
    },
    rules: &RULES,
    editing: &Editing {
        keywords: "auto bool break case char const continue default do double else enum extern false float for goto \
            if inline int long register return short signed sizeof static struct switch true typedef union \
            unsigned void volatile while restrict",
        is_special: |name, is_member| name == "main" && !is_member,
        ..Editing::PLAIN
    },
    ..Language::PLAIN
};

pub(super) const RULES: Rules = Rules {
    family: "c",
    admits: |role, kind| match role {
        Role::Type => kind.is_type() || kind == Kind::Macro,
        Role::Call => !kind.is_type(),
        _ => true,
    },
    admits_member: |role, kind| role != Role::Type || kind.is_type(),
    // C has no methods, but a macro such as `offsetof` takes a field by its bare name.
    implicit_receiver: true,
    prototypes: true,
    is_test: |path| {
        let stem = file_name(path).split('.').next().unwrap_or_default();
        stem.starts_with("test_") || stem.ends_with("_test") || stem.ends_with("_unittest")
    },
    ..Rules::PLAIN
};

/// Whether code outside comments has a line that C cannot have.
fn is_cpp(text: &str) -> bool {
    static SIGN: LazyLock<Regex> = LazyLock::new(|| {
        let declaration = r"class\s+\w[\w \t()]*\s*[:{;]|(inline )?namespace(\s+[\w:]+)?\s*\{|template\s*<|using\s+(namespace\s|\w+\s*(=|::))";
        let member = r"(public|protected|private):|(virtual|constexpr|explicit)\s+[\w~][\w :<>*&]*\(|enum class\s|struct\s+\w+\s*:\s*[A-Za-z]";
        let pattern = format!(r"(?m-u)^[ \t]*({declaration}|{member}|#\s*include\s*<[a-z_]+>|[\w <&*(,]*\w::\w)");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let is_code = |before: &str| {
        // A C header may have a part for C++ alone.
        let condition = before.rfind("#if").filter(|&at| !before[at..].contains("#endif"));
        before.rfind("/*") <= before.rfind("*/")
            && condition.is_none_or(|at| !before[at..].lines().next().is_some_and(|line| line.contains("__cplusplus")))
    };
    SIGN.find_iter(text).take(20).any(|sign| is_code(&text[..sign.start()]))
}
