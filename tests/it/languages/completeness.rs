//! No definition that a language's own parser finds in a real codebase is missing from the outlines.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use syn::visit::{self, Visit};

use crate::support::{Run, World, installed};

/// The names in each file, with their lines.
type Definitions = BTreeMap<String, Vec<(String, u64)>>;

#[test]
#[ignore = "needs Python and Django"]
fn django_has_all_that_python_finds() {
    let corpus = installed("corpora/django");
    check(&corpus, listed_by("python3", &[&script("definitions.py"), &corpus]), 40_000);
}

#[test]
#[ignore = "needs the TypeScript compiler and Effect"]
fn effect_has_all_that_typescript_finds() {
    let (corpus, compiler) = (installed("corpora/effect"), installed("npm/typescript@5.9.3/node_modules/typescript"));
    check(&corpus, listed_by("node", &[&script("definitions.js"), &compiler, &corpus]), 10_000);
}

#[test]
#[ignore = "needs tokio"]
fn tokio_has_all_that_syn_finds() {
    let corpus = installed("corpora/tokio");
    let paths = World::new("").git(&["-C", corpus.to_str().unwrap(), "ls-files", "*.rs"]);
    let items_of = |path: &str| {
        let mut items = Items::default();
        items.visit_file(&syn::parse_file(&std::fs::read_to_string(corpus.join(path)).unwrap()).unwrap());
        (path.to_owned(), items.0)
    };
    check(&corpus, paths.lines().map(items_of).collect(), 8_000);
}

fn script(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/languages").join(name)
}

fn listed_by(program: &str, arguments: &[&Path]) -> Definitions {
    serde_json::from_str(&Run::of(World::new("").program(program).args(arguments)).succeeded()).unwrap()
}

fn check(corpus: &Path, expected: Definitions, at_least: usize) {
    let total: usize = expected.values().map(Vec::len).sum();
    assert!(total >= at_least, "the parser lists only {total} definitions");
    let world = World::new("");
    world.configure("reply_chars = 10_000_000");
    let mut client = world.serve(&["--json", "--project", corpus.to_str().unwrap()]);
    let mut missing = Vec::new();
    for (path, definitions) in expected.into_iter().filter(|(_, definitions)| !definitions.is_empty()) {
        let outline = client.json("get_file_skeleton", json!({"path": path}));
        let place = |symbol: &Value| (symbol["name"].as_str().unwrap().to_owned(), symbol["line"].as_u64().unwrap());
        let found: HashSet<_> = outline["symbols"].as_array().unwrap().iter().map(place).collect();
        missing.extend(
            definitions
                .into_iter()
                .filter(|place| !found.contains(place))
                .map(|(name, line)| format!("{path}:{line} {name}")),
        );
    }
    assert!(
        missing.is_empty(),
        "{} of {total} are missing:\n{}",
        missing.len(),
        missing[..missing.len().min(60)].join("\n")
    );
    println!("{total} definitions");
}

#[derive(Default)]
struct Items(Vec<(String, u64)>);

impl Items {
    fn add(&mut self, name: &syn::Ident) {
        self.0.extend((name != "_").then(|| (name.to_string(), name.span().start().line as u64)));
    }
}

macro_rules! named {
    ($($visit:ident($node:ident)),*) => {$(
        fn $visit(&mut self, node: &syn::$node) {
            self.add(&node.ident);
            visit::$visit(self, node);
        }
    )*};
}

impl Visit<'_> for Items {
    named!(
        visit_signature(Signature),
        visit_item_struct(ItemStruct),
        visit_item_enum(ItemEnum),
        visit_variant(Variant),
        visit_item_union(ItemUnion),
        visit_item_trait(ItemTrait),
        visit_item_type(ItemType),
        visit_item_const(ItemConst),
        visit_item_static(ItemStatic),
        visit_item_mod(ItemMod),
        visit_impl_item_const(ImplItemConst),
        visit_impl_item_type(ImplItemType),
        visit_trait_item_const(TraitItemConst),
        visit_trait_item_type(TraitItemType)
    );

    fn visit_item_macro(&mut self, node: &syn::ItemMacro) {
        match &node.ident {
            Some(name) => self.add(name),
            None => self.visit_macro(&node.mac),
        }
    }

    /// Macros such as `cfg_rt!` hold items.
    fn visit_macro(&mut self, node: &syn::Macro) {
        if let Ok(file) = node.parse_body() {
            self.visit_file(&file);
        }
    }
}
