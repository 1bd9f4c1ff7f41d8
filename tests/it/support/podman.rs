//! A Podman service of a test's own, with its own storage and one small image.

use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use super::{Run, eventually, installed};

pub struct Podman {
    pub socket: PathBuf,
    service: Option<Child>,
    scratch: tempfile::TempDir,
}

impl Podman {
    /// BusyBox.
    pub const IMAGE: &str = "localhost/busybox:test";

    pub fn start() -> Podman {
        let scratch = tempfile::Builder::new().prefix("podman").tempdir().unwrap();
        let mut podman = Podman { socket: scratch.path().join("podman.sock"), service: None, scratch };
        podman.text(&["import", "-q", installed("busybox.tar").to_str().unwrap(), Podman::IMAGE]);
        let mut service = podman.command(&["system", "service", "-t", "0"]);
        service.arg(format!("unix://{}", podman.socket.display())).stdout(Stdio::null()).stderr(Stdio::null());
        podman.service = Some(service.spawn().unwrap());
        eventually("Podman listens", || UnixStream::connect(&podman.socket).is_ok());
        podman
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let (mut command, scratch) = (Command::new("podman"), self.scratch.path());
        command.env_clear().env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin").env("HOME", scratch);
        // A container that runs out of memory leaves a file in the working directory.
        command.env("CONTAINERS_CONF", installed("containers.conf")).current_dir(scratch);
        for folder in ["root", "runroot", "tmpdir"] {
            command.arg(format!("--{folder}")).arg(scratch.join(folder));
        }
        command.args(arguments);
        command
    }

    #[track_caller]
    pub fn text(&self, arguments: &[&str]) -> String {
        Run::of(&mut self.command(arguments)).succeeded().trim().to_owned()
    }
}

impl Drop for Podman {
    fn drop(&mut self) {
        let _ = self.command(&["rm", "--all", "--force", "--time", "0"]).output();
        let _ = self.service.take().map(|mut service| service.kill().and_then(|()| service.wait()));
        let _ = Command::new("umount").arg("--lazy").arg(self.scratch.path().join("root/overlay")).output();
    }
}
