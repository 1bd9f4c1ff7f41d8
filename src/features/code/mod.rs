//! Finding the way around a project: files, outlines, definitions and search.

mod ast_json;
mod files;
mod map;
mod outline;
mod overview;
mod search;
mod show;
mod snapshot;
mod text_search;

use crate::verb::{Entry, Feature};

pub fn feature() -> Feature {
    Feature {
        verbs: vec![
            Entry::of::<overview::ProjectOverview>(),
            Entry::of::<outline::Outline>(),
            Entry::of::<show::Show>(),
            Entry::of::<search::Search>(),
            Entry::of::<files::Files>(),
            Entry::of::<ast_json::AstJson>(),
            Entry::of::<snapshot::AstSnapshot>(),
            Entry::of::<map::Map>(),
            Entry::of::<snapshot::UpdateIndex>(),
        ],
        probes: vec![snapshot::cache_probe],
        ..Feature::default()
    }
}
