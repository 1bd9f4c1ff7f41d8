//! The reply of the six tools that CodeRoot's clients call. They branch on its `error` key, so a repository that is not
//! there, or an API that fails, is an ordinary result.

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::verb::{Report, Text};

pub type Object = Map<String, Value>;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Answer {
    Given(Value),
    Withheld(Miss),
}

#[derive(Serialize)]
#[serde(tag = "error", rename_all = "snake_case")]
pub enum Miss {
    NotAcquired,
    /// Try later; it never means that nothing is there.
    UpstreamError {
        status_code: u16,
        detail: String,
    },
}

impl Miss {
    /// For a route on which 404 says that the repository has no snapshot.
    pub fn of_repository(self) -> Miss {
        match self {
            Miss::UpstreamError { status_code: 404, .. } => Miss::NotAcquired,
            other => other,
        }
    }
}

impl<T: Into<Value>> From<Result<T, Miss>> for Answer {
    fn from(outcome: Result<T, Miss>) -> Answer {
        outcome.map_or_else(Answer::Withheld, |given| Answer::Given(given.into()))
    }
}

impl Report for Answer {
    const ALWAYS_JSON: bool = true;

    fn render(&self, text: &mut Text) {
        match self {
            Answer::Withheld(Miss::NotAcquired) => text.line(
                "not_acquired: there is no snapshot of that repository, commit or folder\n\
                 hint: `lathe repo acquire SOURCE` takes one, and prints its id and commit",
            ),
            other => text.line(format_args!("{:#}", json!(other))),
        }
    }

    fn holds(&self) -> bool {
        matches!(self, Answer::Given(_))
    }
}
