use super::refused;
use crate::support::World;

const SHAPES: &str = "class Box:
    size = 1  # in metres

    # Cached.
    @cache
    def area(self):
        return 1

    def last(self):
        pass


class Lid:
    def only(self): pass
";

/// The edit must turn `old` into `new` in the text, and change nothing else.
#[track_caller]
fn check(path: &str, text: &str, arguments: &[&str], old: &str, new: &str) {
    for line_end in ["\n", "\r\n"] {
        let world = World::new("");
        world.write(path, text.replace('\n', line_end));
        world.text(&[&["edit", "symbol"], arguments].concat());
        assert_eq!(world.read(path), text.replacen(old, new, 1).replace('\n', line_end));
    }
}

#[test]
fn new_code_is_indented_to_fit() {
    let (old, new) = ("@cache\n    def area(self):\n        return 1", "def area(self):\n        return 2");
    for code in
        ["def area(self):\n    return 2", "\n  def area(self):\n      return 2\n", "def area(self):\n\treturn 2", new]
    {
        check("a.py", SHAPES, &["Box.area", "--replace", code], old, new);
    }
    let code = "# New.\ndef area(self):\n    '''Two\n    lines.'''\n    return '''a\nb'''";
    let new = "# New.\n    def area(self):\n        '''Two\n        lines.'''\n        return '''a\nb'''";
    check("a.py", SHAPES, &["Box.area", "--replace", code], &format!("# Cached.\n    {old}"), new);
}

#[test]
fn inserted_code_is_set_apart_like_its_neighbour() {
    let code = "def new(self):\n    pass";
    check("a.py", SHAPES, &["Box.area", "--before", code], "# Cached", "def new(self):\n        pass\n\n    # Cached");
    check("a.py", SHAPES, &["Box.last", "--after", code], "pass\n", "pass\n\n    def new(self):\n        pass\n");
    check("a.py", SHAPES, &["Box.size", "--after", "depth = 2"], "metres\n", "metres\n    depth = 2\n");
    check("a.py", SHAPES, &["Lid", "--before", "class A: pass"], "class Lid", "class A: pass\n\n\nclass Lid");
}

#[test]
fn a_deletion_takes_its_comments_and_leaves_valid_code() {
    check(
        "a.py",
        SHAPES,
        &["Box.area", "--delete"],
        "    # Cached.\n    @cache\n    def area(self):\n        return 1\n\n",
        "",
    );
    check("a.py", SHAPES, &["Box.size", "--delete"], "    size = 1  # in metres\n\n", "");
    check("a.py", SHAPES, &["Box.last", "--delete"], "\n    def last(self):\n        pass\n", "");
    check("a.py", SHAPES, &["Lid.only", "--delete"], "def only(self): pass", "pass");
}

#[test]
fn broken_code_and_unclear_requests_are_refused() {
    let world = World::new(&format!("//- a.py\n{SHAPES}//- b.py\nx, y = 1, 2\n"));
    for arguments in [
        &["Box.area", "--replace", "def area(:"][..],
        &["Box.area"],
        &["Lid", "--delete", "--after", "x"],
        &["x", "--delete"],
    ] {
        refused(&world, "INVALID_ARGUMENT", &[&["edit", "symbol"], arguments].concat());
    }
}

#[test]
fn a_definition_that_is_still_needed_stays() {
    let user = "from a import Box, Lid\nBox().area()\ndef close(it): it.only()\n";
    let world = World::new(&format!("//- a.py\n{SHAPES}//- b.py\n{user}"));
    for arguments in [
        &["Box.area", "--delete"][..],
        &["Box.area", "--replace", "def other(self): pass"],
        &["Box", "--replace", "class Box: pass"],
    ] {
        assert!(refused(&world, "CONFLICT", &[&["edit", "symbol"], arguments].concat()).contains("b.py:2"));
    }
    assert!(refused(&world, "UNRESOLVED", &["edit", "symbol", "Lid.only", "--delete"]).contains("b.py:3"));
    world.text(&["edit", "symbol", "Lid.only", "--delete", "--possible", "keep"]);
}
