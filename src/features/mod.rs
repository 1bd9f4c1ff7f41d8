//! The verbs, one folder a feature. No feature imports another.

mod assist;
mod check;
mod code;
mod deploy;
mod gate;
mod graph;
mod health;
mod memory;
mod repo;
mod rewrite;
mod usage;

use crate::verb::Feature;

/// In the order that help and the tool list show them.
pub fn all() -> Vec<Feature> {
    vec![
        code::feature(),
        graph::feature(),
        rewrite::feature(),
        memory::feature(),
        check::feature(),
        assist::feature(),
        usage::feature(),
        repo::feature(),
        deploy::feature(),
        gate::feature(),
        health::feature(),
    ]
}
