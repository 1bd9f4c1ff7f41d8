//! The lesson store, as one project sees it.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rusqlite::{Connection, OptionalExtension, Params, Row, params};

use super::anchor::{self, Anchor};
use super::checkout::{Checkout, GLOBAL};
use super::terms::{self, Purpose};
use super::{Lesson, Query};
use crate::base::db::{Db, Schema};
use crate::base::error::{AtPath, Code, Error, Result};
use crate::base::paths;
use crate::base::task::lock;
use crate::engine::project::{Freshness, Project};

pub static SCHEMA: Schema =
    Schema { name: "lesson store", migrations: &[include_str!("schema/1.sql")], precious: true };

pub fn path() -> Result<PathBuf> {
    Ok(paths::data_dir()?.join("lessons.db"))
}

pub struct Store<'p> {
    project: &'p Project,
}

/// What became of a lesson that was given to [`Store::add`].
pub struct Added {
    pub id: i64,
    /// Whether the store had it already.
    pub merged: bool,
}

/// The checkouts whose lessons a query may see, for `checkout IN (…)`.
pub(super) fn sql_list(ids: &[i64]) -> String {
    ids.iter().map(i64::to_string).collect::<Vec<_>>().join(", ")
}

/// A lesson's row in the text index is its checkout and its id, so a project's rows are a range of their own.
pub(super) const ID_BITS: u32 = 40;
/// Parts the terms of the summary and tags from those of the evidence.
pub(super) const EVIDENCE_MARK: &str = " | ";
const COLUMNS: &str = "id, ts, category, summary, evidence, tags, times_used, checkout";

impl<'p> Store<'p> {
    pub fn of(project: &'p Project) -> Store<'p> {
        Store { project }
    }

    /// Adds lessons, all or none. One that the store has already is merged into it.
    pub fn add(&self, lessons: &[Lesson]) -> Result<Vec<Added>> {
        let db = Db::open(&path()?, &SCHEMA)?;
        let checkout = Checkout::at(&self.project.root, &db)?;
        db.write(|store| {
            let own = checkout.save(store, &self.project.root)?;
            let kin = [checkout.kin(store)?, vec![own]].concat();
            let add = |lesson: &Lesson| {
                let (owner, peers) = if lesson.global { (GLOBAL, &[GLOBAL][..]) } else { (own, &kin[..]) };
                match merge(store, lesson, peers)? {
                    Some(id) => Ok(Added { id, merged: true }),
                    None => Ok(Added { id: insert(store, lesson, owner)?, merged: false }),
                }
            };
            lessons.iter().map(add).collect()
        })
    }

    /// Changes a lesson. It keeps its anchors unless `change` gives it one, or makes it global.
    pub fn update(&self, id: i64, change: impl FnOnce(Lesson) -> Lesson) -> Result<()> {
        self.change(id, |store, checkout, old| {
            let lesson = match change(old).checked() {
                Ok(lesson) => lesson,
                Err(error) => return Ok(Err(error)),
            };
            let owner = if lesson.global { GLOBAL } else { checkout.save(store, &self.project.root)? };
            rewrite(store, &lesson, owner)?;
            if lesson.global || lesson.anchor.is_some() {
                store.execute("DELETE FROM anchors WHERE lesson = ?", [id])?;
            }
            lesson.anchor.iter().try_for_each(|anchor| anchor.save(store, id)).map(Ok)
        })?
    }

    /// Returns how often the lesson has now been used.
    pub fn mark_used(&self, id: i64) -> Result<u32> {
        self.change(id, |store, _, lesson| {
            let times = lesson.times_used.saturating_add(1);
            store.execute("UPDATE lessons SET times_used = ? WHERE id = ?", params![times, id]).map(|_| times)
        })
    }

    pub fn forget(&self, id: i64) -> Result<Lesson> {
        self.change(id, |store, _, lesson| {
            unindex(store, id)?;
            store.execute("DELETE FROM lessons WHERE id = ?", [id]).map(|_| lesson)
        })
    }

    pub fn get(&self, id: i64) -> Result<Lesson> {
        self.list(|store, scope| select(store, scope, "AND id = ?", [id]))?.pop().ok_or_else(|| unknown(id))
    }

    /// The best matches, best first.
    pub fn recall(&self, query: &Query, count: usize) -> Result<Vec<Lesson>> {
        self.list(|store, scope| {
            let best = query.best(store, scope, count)?.into_iter();
            Ok(best.map(|id| select(store, scope, "AND id = ?", [id])).collect::<rusqlite::Result<Vec<_>>>()?.concat())
        })
    }

    /// Newest first.
    pub fn recent(&self, category: Option<&str>, count: u32) -> Result<Vec<Lesson>> {
        let newest = "ORDER BY ts DESC, id DESC LIMIT ?";
        self.list(|store, scope| match category {
            Some(category) => select(store, scope, &format!("AND category = ? {newest}"), params![category, count]),
            None => select(store, scope, newest, [count]),
        })
    }

    /// The lessons of the checkouts that were last seen at `folder`, which need not exist any more.
    pub fn recorded_in(&self, folder: &Path) -> Result<Vec<Lesson>> {
        self.list(|store, _| {
            let mut there = store.prepare("SELECT id FROM checkouts WHERE folder = ?")?;
            let there = there.query_map([folder.to_string_lossy()], |row| row.get(0))?;
            select(store, &there.collect::<rusqlite::Result<Vec<_>>>()?, "", [])
        })
    }

    /// How many lessons each category has, most first.
    pub fn counts(&self) -> Result<Vec<(Option<String>, u32)>> {
        self.read(|store, scope| {
            let scope = sql_list(scope);
            let counts = format!(
                "SELECT category, sum(size) FROM (SELECT category, count(*) AS size FROM lessons \
                 WHERE checkout IN ({scope}) GROUP BY checkout, category) GROUP BY category ORDER BY 2 DESC, 1"
            );
            store.prepare(&counts)?.query_map([], |row| row.try_into())?.collect()
        })
    }

    /// Runs queries that find lessons, and checks each lesson against its code.
    pub(super) fn list(
        &self,
        find: impl FnOnce(&Connection, &[i64]) -> rusqlite::Result<Vec<Lesson>>,
    ) -> Result<Vec<Lesson>> {
        let found = self.read(|store, scope| {
            let with_anchors = |lesson: Lesson| Ok((Anchor::all_of(store, lesson.id)?, lesson));
            find(store, scope)?.into_iter().map(with_anchors).collect::<rusqlite::Result<Vec<_>>>()
        })?;
        Ok(anchor::checked(self.project, found))
    }

    /// Runs queries with the ids of the checkouts that this project sees.
    fn read<T: Default>(&self, queries: impl FnOnce(&Connection, &[i64]) -> rusqlite::Result<T>) -> Result<T> {
        self.with_existing(|db| {
            let checkout = Checkout::at(&self.project.root, db)?;
            db.read(|store| queries(store, &[checkout.kin(store)?, vec![GLOBAL]].concat()))
        })
    }

    /// Creates no store. A server keeps its connection, idle between calls, until the file changes.
    pub(super) fn with_existing<T: Default>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        static KEPT: Mutex<Option<([i64; 3], Db)>> = Mutex::new(None);
        let path = path()?;
        let version = match path.metadata().at(&path) {
            Ok(file) => [file.ino().cast_signed(), file.ctime(), file.ctime_nsec()],
            Err(error) if error.code == Code::NotFound => return Ok(T::default()),
            Err(error) => return Err(error),
        };
        let kept = lock(&KEPT).take().filter(|(kept, _)| *kept == version);
        let db = kept.map_or_else(|| Db::open(&path, &SCHEMA), |(_, db)| Ok(db))?;
        let outcome = work(&db)?;
        if self.project.index.freshness == Freshness::Watch {
            *lock(&KEPT) = Some((version, db));
        }
        Ok(outcome)
    }

    /// Changes a lesson that this project sees.
    fn change<T>(
        &self,
        id: i64,
        change: impl FnOnce(&Connection, &Checkout, Lesson) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let db = Db::open_existing(&path()?, &SCHEMA)?.ok_or_else(|| unknown(id))?;
        let checkout = Checkout::at(&self.project.root, &db)?;
        let changed = db.write(|store| {
            let lesson = select(store, &[checkout.kin(store)?, vec![GLOBAL]].concat(), "AND id = ?", [id])?.pop();
            lesson.map(|lesson| change(store, &checkout, lesson)).transpose()
        })?;
        changed.ok_or_else(|| unknown(id))
    }
}

fn unknown(id: i64) -> Error {
    Code::NotFound.error(format!("this project has no lesson {id}"), "recall or list the lessons to see their ids")
}

/// Lessons without their anchors. `clauses` continue a `WHERE`.
pub(super) fn select(
    store: &Connection,
    scope: &[i64],
    clauses: &str,
    values: impl Params,
) -> rusqlite::Result<Vec<Lesson>> {
    let lesson_of = |row: &Row| {
        Ok(Lesson {
            id: row.get(0)?,
            ts: row.get(1)?,
            category: row.get(2)?,
            summary: row.get(3)?,
            evidence: row.get(4)?,
            tags: row.get_ref(5)?.as_str()?.split_terminator(',').map(str::to_owned).collect(),
            times_used: row.get(6)?,
            global: row.get::<_, i64>(7)? == GLOBAL,
            ..Lesson::default()
        })
    };
    let query = format!("SELECT {COLUMNS} FROM lessons WHERE checkout IN ({}) {clauses}", sql_list(scope));
    store.prepare_cached(&query)?.query_map(values, lesson_of)?.collect()
}

/// Folds `new` into its duplicate, if it has one: a lesson with the same text about the same code.
fn merge(store: &Connection, new: &Lesson, peers: &[i64]) -> rusqlite::Result<Option<i64>> {
    for old in select(store, peers, "AND digest = ?", [digest(new)])? {
        let anchors = Anchor::all_of(store, old.id)?;
        let same_code = anchors.is_empty() || new.anchor.iter().all(|new| anchors.iter().any(|old| old.is_at(new)));
        if !same_code || old.category.is_some() && new.category.is_some() && old.category != new.category {
            continue;
        }
        let both = Lesson {
            category: old.category.clone().or(new.category.clone()),
            tags: [&old.tags[..], &new.tags].concat(),
            times_used: old.times_used.max(new.times_used),
            ..old.clone()
        };
        // Where the tags of both are too many, they stay two lessons.
        let Ok(both) = both.checked() else { continue };
        if (&both.category, &both.tags, both.times_used) != (&old.category, &old.tags, old.times_used) {
            let owner = store.query_row("SELECT checkout FROM lessons WHERE id = ?", [old.id], |row| row.get(0))?;
            rewrite(store, &both, owner)?;
        }
        new.anchor.iter().try_for_each(|anchor| anchor.save(store, old.id))?;
        return Ok(Some(old.id));
    }
    Ok(None)
}

/// An imported lesson keeps its id, which conventions may cite, unless that was ever given out here.
fn insert(store: &Connection, lesson: &Lesson, owner: i64) -> rusqlite::Result<i64> {
    let last = "SELECT seq FROM sqlite_sequence WHERE name = 'lessons'";
    let last: i64 = store.prepare_cached(last)?.query_row([], |row| row.get(0)).optional()?.unwrap_or(0);
    let id = if (last + 1..=i32::MAX.into()).contains(&lesson.id) { lesson.id } else { last + 1 };
    let values = "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)";
    write(store, &format!("INSERT INTO lessons ({COLUMNS}, digest, terms) {values}"), id, lesson, owner)?;
    lesson.anchor.iter().try_for_each(|anchor| anchor.save(store, id))?;
    Ok(id)
}

fn rewrite(store: &Connection, lesson: &Lesson, owner: i64) -> rusqlite::Result<()> {
    unindex(store, lesson.id)?;
    let values = "(?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) WHERE id = ?1";
    write(store, &format!("UPDATE lessons SET ({COLUMNS}, digest, terms) = {values}"), lesson.id, lesson, owner)
}

fn write(store: &Connection, statement: &str, id: i64, lesson: &Lesson, owner: i64) -> rusqlite::Result<()> {
    let Lesson { ts, category, summary, evidence, times_used, .. } = lesson;
    let tags = lesson.tags.join(",");
    let terms = [&format!("{summary} {tags}"), evidence].map(|text| terms::of(text, Purpose::Index).join(" "));
    let terms = terms.join(EVIDENCE_MARK);
    let values = params![id, ts, category, summary, evidence, tags, times_used, owner, digest(lesson), terms];
    store.prepare_cached(statement)?.execute(values)?;
    let index = "INSERT INTO lesson_terms (rowid, terms) VALUES (?, ?)";
    store.prepare_cached(index)?.execute(params![owner << ID_BITS | id, terms]).map(drop)
}

fn unindex(store: &Connection, id: i64) -> rusqlite::Result<()> {
    let delete = format!(
        "INSERT INTO lesson_terms (lesson_terms, rowid, terms) \
         SELECT 'delete', checkout << {ID_BITS} | id, terms FROM lessons WHERE id = ?"
    );
    store.prepare_cached(&delete)?.execute([id]).map(drop)
}

/// Equal for texts that differ only in white space.
fn digest(lesson: &Lesson) -> i64 {
    let words = [&lesson.summary, &lesson.evidence].map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
    xxhash_rust::xxh3::xxh3_64(words.join("\n").as_bytes()).cast_signed()
}
