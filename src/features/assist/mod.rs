//! Analysis, planning and fixes by a model that the user configured.

mod compress;
mod fix;
mod fix_loop;
mod grounding;
mod mentioned;
mod quote;
mod realize;
mod sdd;

use crate::verb::{Entry, Feature};

pub fn feature() -> Feature {
    Feature {
        verbs: vec![
            Entry::of::<compress::Compress>(),
            Entry::of::<sdd::Sdd>(),
            Entry::of::<fix_loop::Loop>(),
            Entry::of::<fix_loop::Status>(),
            Entry::of::<realize::Realize>(),
        ],
        ..Feature::default()
    }
}
