//! What a planner is told of the project.

use super::mentioned;
use super::quote::Prompt;
use crate::base::error::Result;
use crate::base::task::Task;
use crate::base::text;
use crate::engine::lessons::{Query, Store};
use crate::engine::project::Project;

const LESSONS: usize = 8;

/// Adds the conventions, the lessons that bear on `request`, and the overview.
pub fn add(prompt: &mut Prompt, project: &Project, request: &str, task: &Task) -> Result<()> {
    let conventions = text::read_optional(&project.confine("AGENTS.md")?.absolute)?;
    prompt.quote("Conventions", &conventions.unwrap_or_default(), 30);
    let lessons = Store::of(project).recall(&Query::new(request), LESSONS)?;
    prompt.quote(
        "Lessons from earlier work",
        &lessons.iter().map(|lesson| format!("{lesson}\n")).collect::<String>(),
        25,
    );
    let snapshot = project.index.snapshot(task)?;
    let symbols = mentioned::symbols(&snapshot, request, request);
    let symbols: String = symbols.iter().map(|symbol| format!("{symbol}: {}\n", symbol.signature)).collect();
    prompt.quote("Symbols that the request may mean", &symbols, 20);
    Ok(())
}
