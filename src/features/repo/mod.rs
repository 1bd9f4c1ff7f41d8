//! Snapshots and assessments of repositories, from a CodeRoot API or from an embedded store.

mod acquire;
mod answer;
mod api;
mod assess;
mod assessment;
mod cache;
mod fetch;
mod license;
mod manifest;
mod markers;
mod metrics;
mod read;
mod store;
mod subject;

use crate::verb::{Entry, Feature};

pub fn feature() -> Feature {
    Feature {
        verbs: vec![
            Entry::of::<acquire::Acquire>(),
            Entry::of::<assess::Assess>(),
            Entry::of::<subject::Subject>(),
            Entry::of::<metrics::Metrics>(),
            Entry::of::<read::Read>(),
            Entry::of::<assessment::PriorAssessment>(),
            Entry::of::<cache::Get>(),
            Entry::of::<cache::Put>(),
        ],
        preflight: Some(|| api::Api::configured().map(drop)),
        ..Feature::default()
    }
}
