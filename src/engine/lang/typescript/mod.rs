//! TypeScript, TSX and JavaScript, whose grammars share their node kinds.

mod extract;
mod imports;

use super::{INDEXED, Language, NodeKinds, Place, Rules, file_name};
use crate::engine::facts::{Kind, Role};

pub static TYPESCRIPT: Language = Language {
    name: "typescript",
    extensions: &["ts", "mts", "cts"],
    grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    repair: blank_variance,
    ..COMMON
};

pub static TSX: Language = Language {
    name: "tsx",
    extensions: &["tsx"],
    grammar: || tree_sitter_typescript::LANGUAGE_TSX.into(),
    repair: blank_variance,
    ..COMMON
};

pub static JAVASCRIPT: Language = Language {
    name: "javascript",
    extensions: &["js", "jsx", "mjs", "cjs"],
    grammar: || tree_sitter_javascript::LANGUAGE.into(),
    ..COMMON
};

const COMMON: Language = Language {
    extract: extract::file,
    nodes: NodeKinds {
        identifiers: &[
            "identifier",
            "type_identifier",
            "property_identifier",
            "private_property_identifier",
            "shorthand_property_identifier",
            "shorthand_property_identifier_pattern",
        ],
        nesting: &[
            "if_statement",
            "for_statement",
            "for_in_statement",
            "while_statement",
            "do_statement",
            "try_statement",
            "switch_statement",
        ],
        handlers: &["catch_clause"],
    },
    rules: &RULES,
    ..Language::PLAIN
};

static RULES: Rules = Rules {
    family: "javascript",
    prelude: include_str!("prelude.txt"),
    manifests: &["*.json"],
    module: imports::module,
    // A script's top-level names are global.
    surroundings: |_, _| Some(Place::Namespace("".into())),
    admits: |role, kind| match role {
        Role::Type => kind.is_type() || kind.is_container() || kind == Kind::Variant,
        Role::Read | Role::Write | Role::Call => !matches!(kind, Kind::Interface | Kind::Type | Kind::TypeParameter),
        _ => true,
    },
    is_test: |path| {
        file_name(path).split('.').skip(1).any(|part| matches!(part, "test" | "spec"))
            || path.contains("__tests__/")
            || path.starts_with("test/")
    },
    constructor: "constructor",
    call_operator: extract::CALL_SIGNATURE,
    operators: &[(INDEXED, extract::INDEX_SIGNATURE)],
    closed: true,
    open_namespaces: false,
    dynamic: true,
    structural: true,
    ..Rules::PLAIN
};

/// The grammar does not know the `in` and `out` of type parameters, which say nothing that lathe needs.
fn blank_variance(text: &str) -> Option<Vec<u8>> {
    static MODIFIERS: std::sync::LazyLock<Option<regex::bytes::Regex>> = std::sync::LazyLock::new(|| {
        regex::bytes::Regex::new(r"(?-u)(in out|in|out) [A-Z_]\w*(?:\s*[,>=]| extends )").ok()
    });
    let mut repaired = None;
    for found in MODIFIERS.as_ref()?.captures_iter(text.as_bytes()).filter_map(|found| found.get(1)) {
        let before = text[..found.start()].trim_end();
        if before.ends_with(['<', ',']) || before.ends_with("*/") {
            repaired.get_or_insert_with(|| text.as_bytes().to_vec())[found.range()].fill(b' ');
        }
    }
    repaired
}
