use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::config::{Config, PROJECT_FILE};
use crate::base::error::Result;
use crate::verb::{Call, Effect, Health, Probe, Report, Text, Toolset, Verb, ledger};

/// Check the installation, stores and cache, and say how to fix each problem.
#[derive(clap::Args, Deserialize, JsonSchema)]
pub struct Doctor {}

#[derive(Serialize)]
pub struct Diagnosis {
    ok: bool,
    checks: Vec<Probe>,
}

impl Verb for Doctor {
    const PATH: &str = "doctor";
    const TOOL: Option<&str> = Some("doctor_tool");
    const TOOLSET: Option<Toolset> = Some(Toolset::Always);
    const EFFECT: Effect = Effect::Read;
    type Output = Diagnosis;

    fn run(self, call: &Call) -> Result<Diagnosis> {
        let probes =
            call.session.features.iter().flat_map(|feature| feature.quick_probes.iter().chain(&feature.probes));
        let checks: Vec<_> = probes.flat_map(|probe| probe(call)).collect();
        Ok(Diagnosis { ok: checks.iter().all(|check| check.status != Health::Err), checks })
    }
}

impl Report for Diagnosis {
    fn render(&self, text: &mut Text) {
        self.checks.iter().for_each(|check| render_probe(check, text));
    }

    fn holds(&self) -> bool {
        self.ok
    }
}

pub fn render_probe(probe: &Probe, text: &mut Text) {
    let status = format!("{:?}", probe.status).to_lowercase();
    let fix = probe.fix.as_ref().map(|fix| format!("\n      fix: {fix}")).unwrap_or_default();
    text.row(format_args!("[{status}] {}: {}{fix}", probe.name, probe.detail));
}

pub fn settings(call: &Call) -> Vec<Probe> {
    let check = || {
        let user_file = Config::user_file()?;
        let ignored = call.project()?.config()?.ignored_keys.join(", ");
        if !ignored.is_empty() {
            let detail = format!("{PROJECT_FILE} may not set {ignored}, so that is ignored");
            return Ok(Probe::warn("config", detail, format!("move it to {}", user_file.display())));
        }
        let state = if user_file.exists() { "" } else { " (absent, so the defaults hold)" };
        Ok(Probe::ok("config", format!("{}{state}", user_file.display())))
    };
    vec![Probe::of("config", check())]
}

pub fn ledger(_: &Call) -> Vec<Probe> {
    let check = || {
        let path = ledger::path()?;
        crate::base::paths::check_writable(&path)?;
        Ok(Probe::ok("ledger", path.display()))
    };
    vec![Probe::of("ledger", check())]
}
