//! Analysis, planning and fixes by a model that the user configured.

mod compress;

use crate::verb::{Entry, Feature};

pub fn feature() -> Feature {
    Feature { verbs: vec![Entry::of::<compress::Compress>()], ..Feature::default() }
}
