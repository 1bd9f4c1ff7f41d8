use schemars::JsonSchema;
use serde::Deserialize;

use super::edited::Edited;
use crate::base::error::Result;
use crate::engine::edit;
use crate::verb::{Call, Effect, Toolset, Verb};

/// Revert lathe's last edit, unless its files have changed since.
///
/// Run it again to go further back, up to 20 edits.
#[derive(clap::Args, Deserialize, JsonSchema)]
pub struct Undo {
    /// Only show the diff
    #[arg(long)]
    dry_run: bool,
}

impl Verb for Undo {
    const PATH: &str = "edit undo";
    const TOOLSET: Option<Toolset> = Some(Toolset::Edit);
    const EFFECT: Effect = Effect::Write;
    type Output = Edited;

    fn effect(&self) -> Effect {
        Effect::write_unless(self.dry_run)
    }

    fn run(self, call: &Call) -> Result<Edited> {
        let (label, outcome) = edit::undo(&call.project()?.root, self.dry_run)?;
        Ok(Edited::new(format!("undo `{label}`"), outcome))
    }
}
