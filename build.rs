//! Stamps the binary with the commit that it was built from, and with the format of its index.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-env-changed=LATHE_COMMIT");
    // Builds without a .git folder, such as Nix's, state the commit themselves.
    let commit = std::env::var("LATHE_COMMIT").ok().or_else(checked_out_commit);
    println!("cargo::rustc-env=LATHE_COMMIT={}", commit.as_deref().unwrap_or("unknown"));

    // Whatever can change a file's facts or their layout is the format, so nobody has to remember a number.
    let mut format = DefaultHasher::new();
    for input in ["src/engine/facts", "src/engine/index", "src/engine/lang", "src/base/text.rs", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={input}");
        hash_tree(Path::new(input), &mut format);
    }
    println!("cargo::rustc-env=LATHE_INDEX_FORMAT={:016x}", format.finish());
}

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) {
    std::fs::read(path).ok().hash(hasher);
    let mut inside: Vec<_> = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    inside.sort();
    inside.iter().for_each(|inner| hash_tree(inner, hasher));
}

fn checked_out_commit() -> Option<String> {
    // An unpacked source archive may sit inside somebody else's repository.
    std::fs::metadata(".git").ok()?;
    for log in ["HEAD", "logs/HEAD"] {
        let path = git(&["rev-parse", "--git-path", log])?;
        if std::fs::exists(&path).ok()? {
            println!("cargo::rerun-if-changed={path}");
        }
    }
    git(&["rev-parse", "HEAD"])
}

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
