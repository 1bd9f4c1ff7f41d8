//! What can be checked of the flake without nixpkgs.

use super::*;
use crate::support::Run;

/// Just enough of nixpkgs to hand back what the package passes to it.
const PACKAGE_ARGUMENTS: &str = r#"{ repository }: with builtins; let
    lib = {
        genAttrs = names: value: listToAttrs (map (name: { inherit name; value = value name; }) names);
        importTOML = file: fromTOML (readFile file);
        fileset = { unions = map toString; toSource = source: source.fileset; };
    };
    pkgs = { inherit lib; installShellFiles = null; rustPlatform.buildRustPackage = arguments: arguments; };
    callPackage = file: given: import file (pkgs // given);
    self = { rev = "abc123"; } // (import (/. + repository + "/flake.nix")).outputs {
        inherit self;
        nixpkgs = { inherit lib; legacyPackages.x86_64-linux = { inherit callPackage; }; };
    };
in { inherit (self.packages.x86_64-linux.default) version env src; }"#;

#[test]
#[ignore = "needs Nix"]
fn the_flake_parses_and_gives_the_package_its_commit() {
    let world = World::new("");
    let nix = |arguments: &[&str]| {
        Run::of(world.program("nix-instantiate").arg("--store").arg(world.root.join("store")).args(arguments))
            .succeeded()
    };
    for file in fs::read_dir(format!("{REPOSITORY}/nix")).unwrap() {
        nix(&["--parse", file.unwrap().path().to_str().unwrap()]);
    }
    let package = nix(&["--eval", "--strict", "--json", "--argstr", "repository", REPOSITORY, "-E", PACKAGE_ARGUMENTS]);
    let package: Value = serde_json::from_str(&package).unwrap();
    assert_eq!([&package["version"], &package["env"]["LATHE_COMMIT"]], [env!("CARGO_PKG_VERSION"), "abc123"]);
    assert!(package["src"].as_array().unwrap().iter().all(|source| Path::new(source.as_str().unwrap()).exists()));
}

#[test]
#[ignore = "needs Nix, and makes a store in a namespace of its own"]
fn a_release_from_the_store_outlives_garbage_collection_until_it_is_pruned() {
    let world = World::new("");
    for name in ["package/bin/lathe", "b", "c"] {
        program(&world, name, stand_in("0.1.0", name, &[]));
    }
    let script = r#"
        package=$(nix-store --add ../package)
        "$0" deploy install --artifact "$package/bin/lathe"
        nix-store --gc
        test -e "$package"
        "$0" deploy install --artifact ../b; "$0" deploy install --artifact ../c; "$0" deploy prune
        nix-store --gc
        test ! -e "$package"
    "#;
    let mut command = world.program("bwrap");
    command.args("--unshare-all --proc /proc --dev /dev --tmpfs /nix --tmpfs /tmp".split(' '));
    for folder in ["/usr", "/bin", "/lib", "/lib64", "/etc", LATHE] {
        command.args(["--ro-bind", folder, folder]);
    }
    command.arg("--bind").args([&world.root, &world.root]).env("NIX_CONFIG", "build-users-group =");
    Run::of(command.args(["sh", "-exc", script, LATHE])).succeeded();
}
