//! check

mod analyze;
mod finding;
mod lint;
mod sandbox;

use crate::verb::{Entry, Feature};

pub fn feature() -> Feature {
    Feature {
        verbs: vec![
            Entry::of::<analyze::Analyze>(),
            Entry::of::<lint::Lint>(),
            Entry::of::<sandbox::Run>(),
            Entry::of::<sandbox::Clean>(),
        ],
        probes: vec![sandbox::probe],
        ..Feature::default()
    }
}
