//! What the checks report.

use std::fmt::{self, Display};

use serde::Serialize;

/// Sorts by severity, path and line.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Finding {
    pub severity: Severity,
    pub path: String,
    /// 0 if there is none.
    pub line: u32,
    pub rule: String,
    pub category: Category,
    pub message: String,
    /// The tool that found it; empty for lathe's own checks.
    pub source: &'static str,
    /// `path:line`, or the path alone.
    pub location: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    High,
    Med,
    Low,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    Bug,
    Risky,
    Perf,
    Debt,
    Style,
}

impl Finding {
    pub fn new(
        rule: &str,
        (severity, category): (Severity, Category),
        path: &str,
        line: u32,
        message: String,
    ) -> Finding {
        let location = if line == 0 { path.to_owned() } else { format!("{path}:{line}") };
        Finding {
            severity,
            path: path.to_owned(),
            line,
            rule: rule.to_owned(),
            category,
            message,
            source: "",
            location,
        }
    }
}

impl Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: ", self.location)?;
        self.severity.serialize(&mut *formatter)?;
        write!(formatter, " {}: {}", self.rule, self.message)
    }
}
