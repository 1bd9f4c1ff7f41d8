use serde_json::{Value, json};

use crate::support::{World, column};

const PROJECT: &str = "//- app/a.py
from .b import Base, low
class Child(Base):
    def run(self): low()
def mid(job: Base): job.run()
def top(x):
    mid(x); mid(x); x.other()
def guess(x): x.run()
//- app/b.py
class Base:
    def run(self): ...
def low(): low()
";

fn pairs(answer: &Value) -> Vec<String> {
    let pair = |step: &Value| {
        format!(
            "{} {}{}",
            step["caller"]["qualified"],
            step["callee"]["qualified"],
            if step["possible"] == true { "?" } else { "" }
        )
    };
    answer["calls"].as_array().unwrap().iter().map(|step| pair(step).replace('"', "")).collect()
}

#[test]
fn callers_callees_and_paths() {
    let world = World::new(PROJECT);
    assert_eq!(pairs(&world.json(&["graph", "calls", "low"])), ["Child.run low", "low low"]);
    assert_eq!(
        pairs(&world.json(&["graph", "calls", "low", "--depth", "9"]))[2..],
        ["mid Child.run", "top mid", "guess Child.run?"]
    );
    let callees = world.json(&["graph", "calls", "top", "--callees"]);
    assert_eq!((pairs(&callees), &callees["calls"][0]["count"]), (vec!["top mid".to_owned()], &json!(2)));
    assert_eq!(column(&callees["unresolved"], "column"), ["23"]);
    assert_eq!(
        pairs(&world.json(&["graph", "calls", "top", "--to", "low"])),
        ["top mid", "mid Child.run", "Child.run low"]
    );
    assert!(world.text(&["graph", "calls", "low", "--to", "top"]).contains("no path"));
}

#[test]
fn each_overload_has_its_own_calls() {
    let world = World::new(
        "//- Log.java\nclass Log { void put(String s) { put(s, 0); } void put(String s, int n) { flush(); } void flush() {} }\n",
    );
    let candidates = world.error("AMBIGUOUS", &["show", "put"])["candidates"].take();
    let callee = |index: usize| {
        world.json(&["graph", "calls", candidates[index].as_str().unwrap(), "--callees"])["calls"][0]["callee"]["signature"].take()
    };
    assert_eq!([callee(0), callee(1)], ["void put(String s, int n)", "void flush()"]);
    assert_eq!(world.json(&["graph", "calls", "flush"])["calls"].as_array().unwrap().len(), 1);
    assert_eq!(world.json(&["refs", candidates[0].as_str().unwrap()])["references"], serde_json::json!([]));
}

#[test]
fn callees_are_the_code_that_runs() {
    let world = World::new(
        "//- a.h
struct A { virtual void f(); virtual void g(); };
struct B : A { void g() override {} };
void h(); void last();
//- a.cc
void A::f() { g(); }
void A::g() { h(); }
void h() { last(); }
void last() {}
//- b.py
class Box:
    def __init__(self): made()
    def other(self): unused()
@overload
def make(a: int): ...
def make(a): Box()
def made(): ...
def unused(): ...
",
    );
    let callees = |symbol| world.json(&["graph", "calls", symbol, "--callees", "--depth", "9"]);
    assert_eq!(pairs(&callees("A::f")), ["A.f A.g", "A.g h", "h last"]);
    assert_eq!(column(&callees("A::f")["calls"], "overrides"), ["1", "null", "null"]);
    assert_eq!(pairs(&callees("make")), ["make Box", "Box.__init__ made"]);
    assert_eq!(pairs(&world.json(&["graph", "calls", "make", "--to", "Box"])), ["make Box"]);
}

#[test]
fn extract_gives_all_four_relations() {
    let world = World::new(PROJECT);
    let edges = world.json(&["graph", "extract", "app"])["edges"].take();
    for (from, to, kind) in [
        ("app/a.py", "app/b.py", "imports"),
        ("app/a.py:Child", "app/a.py:Child.run", "contains"),
        ("app/a.py:Child", "app/b.py:Base", "inherits"),
        ("app/a.py:mid", "app/b.py:Base.run", "calls"),
    ] {
        assert!(edges.as_array().unwrap().contains(&json!({"from": from, "to": to, "kind": kind})), "{from} {to}");
    }
    assert_eq!(
        column(&world.json(&["graph", "extract", "mid"])["nodes"], "qualified"),
        ["app/a.py", "mid", "top", "Base.run"]
    );
}
