//! The supervisor owns the client's pipes and relays to a worker, so that a live session can change its release.
//!
//! It stays on the release that the session began with, so it reads as little of each message as it can. A thread for
//! each pipe relays through the [`Switchboard`]; the [`Keeper`], on the main thread, starts and retires workers.
//!
//! Version 1 of its contract with workers: a worker takes the supervisor's own arguments and `--worker 1`, speaks MCP
//! on stdio, answers `ping` before anything else and every request under its id, and exits with stdin or its parent.

mod keeper;
mod opening;
mod switchboard;
mod worker;

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use self::keeper::Keeper;
use self::switchboard::Switchboard;
use self::worker::Worker;
use super::launcher::Launcher;
use super::wire;

pub const CONTRACT: &str = "1";
/// How long the first message after a promote waits for the new release, before it goes to the old one.
const HOLD: Duration = Duration::from_secs(1);

enum Event {
    /// Brings the session up to date now, and drops the sender when that is done.
    Look(mpsc::Sender<()>),
    Exited(Arc<Worker>),
    ClientLeft,
}

pub fn run(launcher: Launcher) {
    let (events, inbox) = mpsc::channel();
    let board = Arc::new(Switchboard::new(events.clone()));
    let mut keeper = Keeper::new(launcher.clone(), board.clone());
    let mut wanted = keeper.start_session();
    thread::spawn(move || {
        let look = |patience| {
            let (done, waiting) = mpsc::channel();
            let _ = events.send(Event::Look(done));
            let _ = waiting.recv_timeout(patience);
        };
        for line in wire::client_lines() {
            if std::mem::replace(&mut wanted, launcher.wanted()) != wanted {
                look(HOLD);
            }
            if let Err(line) = board.relay_from_client(line) {
                look(Duration::MAX);
                board.relay_from_client(line).unwrap_or_else(|line| {
                    switchboard::fail(&line, "lathe cannot start a worker; run `lathe doctor` to see why");
                });
            }
        }
        let _ = events.send(Event::ClientLeft);
    });
    keeper.run(&inbox);
}
