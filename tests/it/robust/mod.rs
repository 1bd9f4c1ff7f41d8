//! What holds across all features: hostile repositories, failing machines, files as people save them, noise and limits.

mod fuzz;
mod hostile;
mod limits;
mod machine;
mod saved;

use crate::support::{World, column};

const PROJECT: &str = "//- m.py\ndef one():\n    return 1\n\ndef two():\n    return one()\n";

#[track_caller]
fn names(world: &World, arguments: &[&str]) -> Vec<String> {
    column(&world.json(arguments)["symbols"], "name")
}
