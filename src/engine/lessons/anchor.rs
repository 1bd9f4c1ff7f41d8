//! Ties between lessons and code.
//!
//! Nothing marks a lesson stale: each reading compares the code with the digest in its anchor. A rename adds an anchor
//! and keeps the old one, so the lesson stays right in a worktree that lacks the rename, and after an undo.

use std::collections::HashMap;
use std::fmt::{self, Display};

use rusqlite::{Connection, Row, params};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::Lesson;
use crate::base::error::Result;
use crate::base::text;
use crate::engine::project::Project;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Anchor {
    pub path: String,
    /// A qualified name in that file; with none, the anchor is the whole file.
    pub symbol: Option<String>,
    digest: String,
}

const ANCHORS_KEPT: usize = 16;

impl Anchor {
    pub fn to_file(project: &Project, path: &str) -> Result<Anchor> {
        let file = project.confine(path)?;
        Ok(Anchor { digest: digest(text::read(&file.absolute)?.lines()), path: file.relative, symbol: None })
    }

    pub fn confirmed(&self, project: &Project) -> Result<Anchor> {
        Anchor::to_file(project, &self.path)
    }

    pub(super) fn is_at(&self, other: &Anchor) -> bool {
        self.path == other.path && self.symbol == other.symbol
    }

    /// Newest first.
    pub(super) fn all_of(store: &Connection, lesson: i64) -> rusqlite::Result<Vec<Anchor>> {
        let anchor_of = |row: &Row| Ok(Anchor { path: row.get(0)?, symbol: row.get(1)?, digest: row.get(2)? });
        let of_lesson = "SELECT path, symbol, digest FROM anchors WHERE lesson = ? ORDER BY id DESC";
        store.prepare_cached(of_lesson)?.query_map([lesson], anchor_of)?.collect()
    }

    pub(super) fn save(&self, store: &Connection, lesson: i64) -> rusqlite::Result<()> {
        let values = params![lesson, self.path, self.symbol, self.digest];
        let make_room = format!(
            "DELETE FROM anchors WHERE lesson = ?1 AND ((path, symbol, digest) IS (?2, ?3, ?4) \
             OR id IN (SELECT id FROM anchors WHERE lesson = ?1 ORDER BY id DESC LIMIT -1 OFFSET {ANCHORS_KEPT}))"
        );
        store.prepare_cached(&make_room)?.execute(values)?;
        store
            .prepare_cached("INSERT INTO anchors (lesson, path, symbol, digest) VALUES (?, ?, ?, ?)")?
            .execute(values)?;
        Ok(())
    }
}

/// An address that can be pasted back.
impl Display for Anchor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.path)?;
        self.symbol.iter().try_for_each(|symbol| write!(formatter, ":{symbol}"))
    }
}

/// Gives each lesson the anchor that holds in this work tree: one whose code is unchanged, or else is still there.
pub(super) fn checked(project: &Project, lessons: Vec<(Vec<Anchor>, Lesson)>) -> Vec<Lesson> {
    let mut files = HashMap::new();
    let mut unchanged = |anchor: &Anchor| {
        let file = files.entry(anchor.path.clone()).or_insert_with(|| anchor.confirmed(project).ok());
        Some(file.as_ref()?.digest == anchor.digest)
    };
    let check = |(anchors, lesson): (Vec<Anchor>, Lesson)| {
        let best = anchors.into_iter().rev().map(|anchor| (unchanged(&anchor), anchor)).max_by_key(|(state, _)| *state);
        let stale = best.as_ref().is_some_and(|(state, _)| *state != Some(true));
        Lesson { stale, anchor: best.map(|(_, anchor)| anchor), ..lesson }
    };
    lessons.into_iter().map(check).collect()
}

/// Line ends, trailing spaces and blank lines are no change.
fn digest<'t>(lines: impl Iterator<Item = &'t str>) -> String {
    let mut hash = Xxh3::new();
    for line in lines.map(str::trim_end).filter(|line| !line.is_empty()) {
        hash.update(line.as_bytes());
        hash.update(b"\n");
    }
    format!("{:016x}", hash.digest())
}
