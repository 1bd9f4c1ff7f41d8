//! How code hangs together: references, calls, and what a change affects.

mod refs;

use crate::verb::{Entry, Feature};

pub fn feature() -> Feature {
    Feature { verbs: vec![Entry::of::<refs::Refs>()], ..Feature::default() }
}
