//! Structural query and rewrite, on ast-grep.

mod grammar;
mod needle;
mod query;
mod rewrite;
mod rule;
mod search;

pub use self::query::Query;
pub use self::rewrite::Rewrite;
