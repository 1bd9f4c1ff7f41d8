mod compress;
mod lint;

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{World, installed};

fn data(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/assist").join(relative)
}

/// A small project that has a fault for each of its tools.
fn faulty(name: &str) -> World {
    World::new(&std::fs::read_to_string(data(&format!("projects/{name}.txt"))).unwrap())
}

/// Puts the real linters and test runners within a command's reach.
fn with_real_tools(command: &mut Command) -> &mut Command {
    let folders = ["pip/pytest/bin", "npm/eslint@9/node_modules/.bin", "conda/go-nocgo/bin"].map(installed);
    let inherited = std::env::var_os("PATH").unwrap();
    let search_path = std::env::join_paths(folders.into_iter().chain(std::env::split_paths(&inherited))).unwrap();
    for (variable, in_home) in [("RUSTUP_HOME", ".rustup"), ("CARGO_HOME", ".cargo"), ("PYENV_ROOT", ".pyenv")] {
        command.env(variable, std::env::var_os(variable).unwrap_or(std::env::home_dir().unwrap().join(in_home).into()));
    }
    command.env("PATH", search_path)
}
