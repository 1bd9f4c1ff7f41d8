//! The reply that all editing verbs share.

use serde::Serialize;

use crate::base::error::Result;
use crate::engine::edit::{Outcome, Plan};
use crate::verb::{Report, Text};

#[derive(Serialize)]
pub struct Edited {
    /// What was done, in a few words.
    pub edit: String,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// Mentions of an old name that were left as they are.
    pub residue: Vec<String>,
}

impl Edited {
    pub fn new(edit: String, outcome: Outcome) -> Edited {
        Edited { edit, outcome, residue: Vec::new() }
    }

    pub fn finish(plan: Plan, edit: String, dry_run: bool) -> Result<Edited> {
        let outcome = plan.finish(&edit, dry_run)?;
        Ok(Edited::new(edit, outcome))
    }
}

impl Report for Edited {
    const ROWS: &[&str] = &["residue", "files", "diff"];

    fn render(&self, text: &mut Text) {
        text.line(format_args!("{}: {}", self.edit, self.outcome.summary()));
        self.outcome.diff.split_terminator('\n').for_each(|line| text.row(line));
    }
}
