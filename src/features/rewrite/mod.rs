//! The verbs that change code: renames, moves, structural rewrites, and skeletons from a diagram.

mod edited;
mod render;
mod undo;

use crate::verb::{Entry, Feature};

pub fn feature() -> Feature {
    Feature { verbs: vec![Entry::of::<undo::Undo>(), Entry::of::<render::Render>()], ..Feature::default() }
}
