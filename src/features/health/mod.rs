//! The verbs that are always on: is lathe well, may I write, and what was called.

mod approve;
mod doctor;
mod ledger;
mod status;

use crate::verb::{Entry, Feature};

pub fn feature() -> Feature {
    Feature {
        verbs: vec![
            Entry::of::<status::Status>(),
            Entry::of::<doctor::Doctor>(),
            Entry::of::<approve::Approve>(),
            Entry::of::<ledger::Ledger>(),
        ],
        probes: vec![doctor::settings, doctor::ledger],
        ..Feature::default()
    }
}
