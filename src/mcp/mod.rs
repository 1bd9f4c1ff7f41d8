//! The MCP front.

use std::process::ExitCode;

use crate::base::error::Result;
use crate::verb::{Format, Session};

/// Serve lathe's tools to an MCP client.
#[derive(clap::Args)]
pub struct Serve {}

impl Serve {
    pub fn run(self, _session: Session, _format: Format) -> Result<ExitCode> {
        Ok(ExitCode::FAILURE)
    }
}
