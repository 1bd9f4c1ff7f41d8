use serde_json::json;

use crate::support::{Run, World, installed};

const SHOP: &str = include_str!("diagrams/shop.md");

fn world() -> World {
    let world = World::new("");
    world.write("shop.md", SHOP);
    world.write("awkward.mmd", include_str!("diagrams/awkward.mmd"));
    world.write("circular.mmd", include_str!("diagrams/circular.mmd"));
    world
}

#[test]
fn members_and_relations_become_python() {
    let source = world().text(&["render", "shop.md"]);
    for expected in [
        "class Repository(ABC, Generic[T]):\n    @abstractmethod\n    def find(self, id: int) -> T:",
        "class OrderRepository(Repository[\"Order\"]):\n    def all(self) -> list[Order]:",
        "    id: UUID\n    _placed: date\n    _lines: dict[str, list[int]]\n    count: ClassVar[int]\n",
        "    line_items: list[LineItem]  # contains\n    payment: Payment | None\n    status: Status\n\n",
        "    def total(self, tax: float = 0) -> Decimal:",
        "    @staticmethod\n    def parse(text: str) -> Order:",
        "class Status(Enum):\n    OPEN = auto()\n    PAID = auto()\n",
        "Money: TypeAlias = Any",
        "    def charge(self, amount: Money) -> bool:",
    ] {
        assert!(source.contains(expected), "{expected}\nis not in\n{source}");
    }
}

#[test]
fn a_diagram_reads_the_same_however_it_is_saved() {
    let world = world();
    world.write("windows.md", format!("\u{feff}{}", SHOP.replace("    ", "\t").replace('\n', "  \r\n")));
    assert_eq!(world.text(&["render", "windows.md"]), world.text(&["render", "shop.md"]));
    assert_eq!(world.text(&["render", SHOP]), world.text(&["render", "shop.md"]));
}

#[test]
fn files_are_overwritten_only_when_asked() {
    let world = world();
    let files = json!(["gen/__init__.py", "gen/sales_core.py", "gen/shop.py", "gen/storage.py"]);
    assert_eq!(world.json(&["render", "shop.md", "--out", "gen"])["files"], files);
    world.write("gen/shop.py", "mine\n");
    assert_eq!(world.error("CONFLICT", &["render", "shop.md", "--out", "gen"])["files"], json!(["gen/shop.py"]));
    assert_eq!(world.read("gen/shop.py"), "mine\n");
    assert_eq!(world.json(&["render", "shop.md", "--out", "gen", "--force"])["files"], json!(["gen/shop.py"]));
}

#[test]
fn a_bad_diagram_is_refused_with_its_line() {
    let deep = format!("classDiagram\nA : {}int{} x", "List~".repeat(9_000), "~".repeat(9_000));
    for (diagram, expected) in [
        ("classDiagram\nclass A\nA ==> B", "diagram:3: `A ==> B`"),
        ("classDiagram\nclass A {\n+x", "diagram:2: this `{` is never closed"),
        ("classDiagram\nA : f(x", "diagram:2: `f(x` lacks"),
        ("classDiagram\nA <|-- B\nB <|-- A", "A inherits from itself"),
        ("flowchart LR\nA --> B", "no class diagram"),
        (&deep, "nested more than"),
    ] {
        let error = World::new("").error("INVALID_ARGUMENT", &["render", diagram]);
        assert!(error["message"].as_str().unwrap().contains(expected), "{error}");
    }
}

#[test]
#[ignore = "needs Python and mypy"]
fn skeletons_import_and_pass_mypy() {
    let world = world();
    for diagram in ["shop.md", "awkward.mmd", "circular.mmd"] {
        let stem = diagram.split('.').next().unwrap();
        world.write(format!("printed_{stem}.py"), world.text(&["render", diagram]));
        let written = world.json(&["render", diagram, "--out", &format!("{stem}_out")]);
        let modules = written["files"].as_array().unwrap().iter().map(|file| file.as_str().unwrap().replace('/', "."));
        for module in modules.chain([format!("printed_{stem}.py")]) {
            let import = format!("import {}", module.trim_end_matches(".py"));
            Run::of(world.program(installed("lint/bin/python")).args(["-c", &import])).succeeded();
        }
    }
    Run::of(world.program(installed("lint/bin/mypy")).args(["--strict", "."])).succeeded();
}
