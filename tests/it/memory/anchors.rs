use serde_json::json;

use super::{record, store_file};
use crate::support::{World, column};

const SHOP: &str =
    "class Cart:\n    def total(self):\n        return 1\n\n    def total_tax(self):\n        return self.total()\n";

fn shop() -> World {
    let world = World::new("//- notes.txt\nplain\n");
    world.write("shop.py", SHOP);
    record(&world, &["rounds down", "--symbol", "Cart.total"]);
    world
}

fn is_stale(world: &World) -> bool {
    world.json(&["memory", "recall", "rounds"])["lessons"][0]["stale"].as_bool().unwrap()
}

#[test]
fn show_and_outline_mention_the_lessons_of_that_code() {
    let world = shop();
    record(&world, &["is generated", "--symbol", "shop.py"]);
    record(&world, &["not about code"]);
    let mentioned = |arguments: &[&str]| column(&world.json(arguments)["lessons"], "id");
    assert_eq!(mentioned(&["show", "Cart.total"]), ["1", "2"]);
    assert_eq!(mentioned(&["show", "Cart"]), ["2", "1"]);
    assert_eq!(mentioned(&["show", "total_tax"]), ["2"]);
    let mut client = world.serve(&[]);
    for (tool, arguments) in
        [("get_node", json!({"symbol": "total"})), ("get_file_skeleton", json!({"path": "shop.py"}))]
    {
        assert!(client.call(tool, arguments).lines().any(|line| line == "lesson #1 on Cart.total: rounds down"));
    }
    world.write("../other/shop.py", SHOP);
    assert_eq!(mentioned(&["-C", "../other", "outline", "shop.py"]), [""; 0]);
    world.error("NOT_FOUND", &["memory", "record", "about nothing", "--symbol", "Cart.absent"]);
    world.error("PERMISSION_DENIED", &["memory", "record", "about theirs", "--file", "../other/shop.py"]);
    world.error("INVALID_ARGUMENT", &["memory", "record", "everywhere", "--global", "--symbol", "Cart"]);
}

#[test]
fn a_lesson_is_stale_from_a_change_of_its_code_until_it_is_confirmed() {
    let world = shop();
    world
        .write("shop.py", format!("\u{feff}import os\n\n{}", SHOP.replace("self.total()", "2")).replace('\n', " \r\n"));
    assert!(!is_stale(&world));
    world.write("shop.py", SHOP.replace("return 1", "return 2"));
    assert!(is_stale(&world) && world.text(&["show", "Cart.total"]).contains("[stale]"));
    world.text(&["memory", "update", "1", "--summary", "rounds up"]);
    assert!(is_stale(&world));
    world.text(&["memory", "update", "1", "--confirm"]);
    assert!(!is_stale(&world));

    world.write("shop.py", SHOP.replace("total(", "sum("));
    assert!(is_stale(&world) && world.text(&["outline", "shop.py"]).contains("Cart.total [stale]"));
    world.error("NOT_FOUND", &["memory", "update", "1", "--confirm"]);
    world.text(&["memory", "update", "1", "--file", "notes.txt"]);
    assert!(!is_stale(&world));
    std::fs::remove_file(world.project.join("notes.txt")).unwrap();
    assert!(is_stale(&world));
}

#[test]
fn code_is_shown_even_if_the_store_is_damaged() {
    let world = shop();
    world.write(store_file(&world), [b'x'; 5000]);
    let outline = world.text(&["outline", "shop.py"]);
    assert!(outline.contains("def total") && outline.contains("is damaged"), "{outline}");
}

#[test]
fn lessons_follow_renames_and_moves_and_hold_where_those_were_not_made() {
    let world = shop();
    record(&world, &["calls what is renamed", "--symbol", "total_tax"]);
    record(&world, &["is about the file", "--file", "shop.py"]);
    world.commit();
    world.git(&["worktree", "add", "-q", "../tree"]);
    let places = |folder: &str| {
        let lessons = world.json(&["-C", folder, "memory", "export"])["lessons"].take();
        let place =
            |lesson: &serde_json::Value| json!([lesson["anchor"]["path"], lesson["anchor"]["symbol"], lesson["stale"]]);
        json!(lessons.as_array().unwrap().iter().map(place).collect::<Vec<_>>())
    };
    let original = places(".");
    world.text(&["rename", "symbol", "Cart.total", "sum", "--dry-run"]);
    world.text(&["rename", "symbol", "Cart.total", "sum"]);
    world.text(&["edit", "undo"]);
    assert_eq!(places("."), original);

    world.text(&["rename", "symbol", "Cart.total", "sum"]);
    world.text(&["rename", "symbol", "Cart", "Basket"]);
    world.text(&["rename", "module", "shop.py", "store.py"]);
    let moved =
        json!([["store.py", "Basket.sum", false], ["store.py", "Basket.total_tax", false], ["store.py", null, false]]);
    assert_eq!((places("."), places("../tree")), (moved, original));
    assert!(world.text(&["show", "Basket.sum"]).contains("lesson #1 on Basket.sum: rounds down"));

    world.write("store.py", world.read("store.py").replace("return 1", "return 2"));
    world.text(&["rename", "symbol", "Basket.sum", "amount"]);
    assert_eq!(places(".")[0], json!(["store.py", "Basket.amount", true]));
}
