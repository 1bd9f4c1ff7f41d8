//! `sandbox run`, `sandbox clean` and the sandbox's probe.

use std::num::NonZeroU32;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::text::count;
use crate::engine::sandbox::{self, Backend, Ending, Enforced, Enforcement, Request, Sandbox, head_and_tail};
use crate::verb::{Call, Effect, Probe, Report, Text, Toolset, Verb};

/// Run a shell command on the project in a sandbox: no network, no secrets, writes discarded.
#[derive(clap::Args, Deserialize, JsonSchema)]
pub struct Run {
    /// For `sh -c`.
    command: String,
    /// In seconds.
    ///
    /// The default is `sandbox.timeout` in the config, else 300.
    #[arg(long, value_name = "S")]
    timeout: Option<NonZeroU32>,
}

#[derive(Serialize)]
pub struct RunReport {
    /// -1 if the command was stopped.
    exit_code: i32,
    stdout: String,
    stderr: String,
    timed_out: bool,
    cancelled: bool,
    truncated: bool,
    backend: Backend,
    duration_seconds: f64,
    limits: Enforced,
    exceeded: Vec<&'static str>,
}

impl Verb for Run {
    const PATH: &str = "sandbox run";
    const TOOL: Option<&str> = Some("execute_in_sandbox");
    const TOOLSET: Option<Toolset> = Some(Toolset::Check);
    const EFFECT: Effect = Effect::Record;
    type Output = RunReport;

    fn run(self, call: &Call) -> Result<RunReport> {
        let timeout = self.timeout.map(|seconds| Duration::from_secs(seconds.get().into()));
        let request = Request { command: &self.command, timeout, ..Request::default() };
        let outcome = Sandbox::of(&*call.project()?)?.run(request, &call.task)?;
        let room = call.page.budget.map_or(usize::MAX, |budget| budget / 3);
        let (stdout, stderr) = (head_and_tail(&outcome.stdout, room), head_and_tail(&outcome.stderr, room));
        Ok(RunReport {
            exit_code: if let Ending::Exited(code) = outcome.ending { code } else { -1 },
            truncated: stdout.is_cut || stderr.is_cut,
            stdout: stdout.text,
            stderr: stderr.text,
            timed_out: outcome.ending == Ending::TimedOut,
            cancelled: outcome.ending == Ending::Cancelled,
            backend: outcome.backend,
            duration_seconds: outcome.duration.as_millis() as f64 / 1000.0,
            limits: outcome.limits,
            exceeded: outcome.exceeded,
        })
    }
}

impl Report for RunReport {
    fn render(&self, text: &mut Text) {
        if !self.stdout.is_empty() {
            text.line(self.stdout.strip_suffix('\n').unwrap_or(&self.stdout));
        }
        if !self.stderr.is_empty() {
            text.line(format_args!("[stderr]\n{}", self.stderr.strip_suffix('\n').unwrap_or(&self.stderr)));
        }
        let ending = match self.exit_code {
            _ if self.timed_out => "timed out".to_owned(),
            _ if self.cancelled => "cancelled".to_owned(),
            code => format!("exit {code}"),
        };
        let exceeded: String = self.exceeded.iter().map(|limit| format!(", ran into the limit on {limit}")).collect();
        let enforced = describe(self.backend, &self.limits);
        text.line(format_args!("[{ending} after {:.2} s{exceeded}; {enforced}]", self.duration_seconds));
    }

    fn holds(&self) -> bool {
        self.exit_code == 0
    }
}

fn describe(backend: Backend, limits: &Enforced) -> String {
    let network = if limits.network { "network ON" } else { "no network" };
    let each = if limits.memory_by == Enforcement::Rlimit { " a process" } else { "" };
    let memory = limits.memory_mb.map_or("memory NOT limited".into(), |mb| format!("{mb} MiB{each}"));
    let processes = limits.processes.map_or("processes NOT limited".into(), |most| format!("{most} processes"));
    let backend = format!("{backend:?}").to_lowercase();
    format!("{backend}: {network}, {} s, {memory}, {processes}", limits.timeout_seconds)
}

/// Remove what killed runs left behind. lathe does this by itself, at once and before each run.
#[derive(clap::Args, Deserialize, JsonSchema)]
pub struct Clean {}

#[derive(Serialize)]
pub struct CleanReport {
    removed: usize,
}

impl Verb for Clean {
    const PATH: &str = "sandbox clean";
    const TOOLSET: Option<Toolset> = None;
    const EFFECT: Effect = Effect::Record;
    type Output = CleanReport;

    fn run(self, _: &Call) -> Result<CleanReport> {
        Ok(CleanReport { removed: sandbox::sweep()? })
    }
}

impl Report for CleanReport {
    fn render(&self, text: &mut Text) {
        text.line(format_args!("removed {}", count(self.removed, "abandoned run")));
    }
}

/// Starts a real sandbox. Most of lathe works without one, so its lack is only a warning.
pub fn probe(call: &Call) -> Vec<Probe> {
    let request = Request { command: ":", ..Request::default() };
    let outcome = call.project().and_then(|project| Sandbox::of(&project)?.run(request, &call.task));
    vec![match outcome {
        Ok(outcome) if outcome.limits.memory_mb.and(outcome.limits.processes).is_some() => {
            Probe::ok("sandbox", describe(outcome.backend, &outcome.limits))
        }
        Ok(outcome) => {
            let fix = "run lathe as another user than root, or where it may make cgroups";
            Probe::warn("sandbox", describe(outcome.backend, &outcome.limits), fix)
        }
        Err(error) => Probe::warn("sandbox", error.message, error.hint),
    }]
}
