//! deploy

use crate::verb::Feature;

pub fn feature() -> Feature {
    Feature::default()
}
