//! What a planner is told of the project.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::mentioned;
use super::quote::Prompt;
use crate::base::error::Result;
use crate::base::task::Task;
use crate::base::text;
use crate::engine::index::Snapshot;
use crate::engine::lang::{file_name, folder_of};
use crate::engine::lessons::{Query, Store};
use crate::engine::project::Project;

const LESSONS: usize = 8;
const FOLDERS: usize = 60;
const FILES_A_FOLDER: usize = 8;
const README_CHARS: usize = 1_500;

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
    let symbols = mentioned::in_prose(&snapshot, request);
    let symbols: String = symbols.iter().map(|symbol| format!("{symbol}: {}\n", symbol.signature)).collect();
    prompt.quote("Symbols that the request may mean", &symbols, 20);
    prompt.quote("Overview", &overview(&snapshot), 60);
    let readme = snapshot.find("README.md").or(snapshot.find("README.rst")).map(|file| &snapshot.file(file).path);
    let readme = readme.and_then(|path| text::read(&project.confine(&**path).ok()?.absolute).ok()).unwrap_or_default();
    prompt.quote("How the README begins", &text::clip(&readme, README_CHARS), 50);
    Ok(())
}

/// The folders that hold most code, each with its language and its largest files.
fn overview(snapshot: &Snapshot) -> String {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for (_, file, language) in snapshot.sources("") {
        let sources = folders.entry((language.is_test_code(&file.path), folder_of(&file.path))).or_default();
        sources.push((Reverse(file.symbol_count()), file_name(&file.path), language.name));
    }
    let mut folders: Vec<_> = folders.into_iter().collect();
    folders.sort_by_key(|((is_test, _), files)| {
        (*is_test, Reverse(files.iter().map(|(symbols, ..)| symbols.0).sum::<usize>()))
    });
    let lines = folders.iter_mut().take(FOLDERS).map(|((_, folder), files)| {
        files.sort();
        let names: Vec<_> = files.iter().take(FILES_A_FOLDER).map(|(_, name, _)| *name).collect();
        let folder = if folder.is_empty() { "." } else { folder };
        format!("{folder}/ ({}, {}): {}\n", files[0].2, text::count(files.len(), "file"), names.join(" "))
    });
    lines.collect()
}
