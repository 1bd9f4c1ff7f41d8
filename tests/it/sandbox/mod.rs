//! The sandbox. What both back ends must do is written once, in `contract` and `write_back`.

mod contract;
mod guards;
mod toolchains;
mod write_back;

use std::fs;

use serde_json::Value;

use crate::support::{Podman, World};

/// Makes a module of two ignored tests for each named function, one on each back end.
macro_rules! on_both_back_ends {
    ($($check:ident),* $(,)?) => {$(
        mod $check {
            #[test]
            #[ignore = "needs bubblewrap"]
            fn bubblewrap() {
                super::$check(&crate::sandbox::Sandbox::new(None));
            }

            #[test]
            #[ignore = "needs Podman"]
            fn container() {
                super::$check(&crate::sandbox::Sandbox::new(Some(crate::support::Podman::start())));
            }
        }
    )*};
}
use on_both_back_ends;

/// Of every process, with a NUL after each word.
fn command_lines() -> impl Iterator<Item = String> {
    fs::read_dir("/proc").unwrap().flatten().filter_map(|it| fs::read_to_string(it.path().join("cmdline")).ok())
}

struct Sandbox {
    world: World,
    podman: Option<Podman>,
}

impl Sandbox {
    fn new(podman: Option<Podman>) -> Sandbox {
        let sandbox = Sandbox { world: World::new("//- kept.txt\nkept\n"), podman };
        sandbox.configure("");
        sandbox
    }

    fn configure(&self, settings: &str) {
        let engine =
            self.podman.as_ref().map(|podman| format!("image = {:?}\nsocket = {:?}", Podman::IMAGE, podman.socket));
        self.world.configure(&format!("[sandbox]\n{}\n{settings}", engine.unwrap_or_default()));
    }

    #[track_caller]
    fn run(&self, arguments: &[&str]) -> Value {
        let run = self.world.run(&[&["--json", "sandbox", "run"], arguments].concat());
        let reply = run.json();
        assert!(reply["error"].is_null() && (run.code == 0) == (reply["exit_code"] == 0), "{run:?}");
        reply
    }

    /// A `sleep` that no other test runs.
    fn sleep(&self) -> String {
        let digits: String =
            self.world.root.file_name().unwrap().as_encoded_bytes().iter().map(u8::to_string).collect();
        format!("sleep 600.{digits}")
    }

    fn sleepers(&self) -> usize {
        let command_line = self.sleep().replace(' ', "\0") + "\0";
        command_lines().filter(|words| *words == command_line).count()
    }

    fn runs(&self) -> Vec<String> {
        let runs = fs::read_dir(self.world.home.join(".cache/lathe/sandbox")).unwrap().flatten();
        runs.map(|run| run.file_name().into_string().unwrap()).collect()
    }

    fn is_clean(&self) -> bool {
        let is_empty =
            |podman: &Podman| podman.text(&["ps", "-aq"]).is_empty() && podman.text(&["volume", "ls", "-q"]).is_empty();
        self.sleepers() == 0 && self.runs().is_empty() && self.podman.as_ref().is_none_or(is_empty)
    }
}
