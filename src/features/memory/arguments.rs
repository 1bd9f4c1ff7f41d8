//! Arguments that several verbs take.

use std::fmt::Display;
use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::error::{Code, Result};
use crate::engine::lessons::Anchor;
use crate::engine::project::Project;

#[derive(Debug, Clone, Copy, clap::ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    Bug,
    Style,
    Perf,
    Convention,
    Debt,
    Risky,
    Win,
}

impl Category {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

pub fn within<N: PartialOrd + Display>(name: &str, number: N, range: RangeInclusive<N>) -> Result<N> {
    if !range.contains(&number) {
        let hint = format!("give a number from {} to {}", range.start(), range.end());
        return Err(Code::InvalidArgument.error(format!("{name} cannot be {number}"), hint));
    }
    Ok(number)
}

/// What a lesson is to be tied to, if anything.
pub fn anchor(project: &Project, symbol: Option<String>, file: Option<String>) -> Result<Option<Anchor>> {
    symbol.or(file).filter(|path| !path.is_empty()).map(|path| Anchor::to_file(project, &path)).transpose()
}
