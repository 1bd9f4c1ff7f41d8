//! Releases and their registration: install, promote, roll back, and prove what runs.

mod build;
mod identity;
mod install;
mod promote;
mod render;
mod rollback;
mod sessions;
mod setup;
mod source;

use std::path::PathBuf;

use crate::base::error::Result;
use crate::engine::release::Prefix;
use crate::verb::{Entry, Feature};

pub fn feature() -> Feature {
    Feature {
        verbs: vec![
            Entry::of::<setup::Setup>(),
            Entry::of::<install::Install>(),
            Entry::of::<promote::Promote>(),
            Entry::of::<rollback::Rollback>(),
            Entry::of::<render::RenderMcp>(),
            Entry::of::<sessions::Sessions>(),
        ],
        quick_probes: vec![sessions::own_probe],
        probes: vec![sessions::probe],
        ..Feature::default()
    }
}

// Only an operator chooses a prefix, so a verb marks this `#[serde(skip)]`.
#[derive(Default, clap::Args)]
struct PrefixOption {
    /// The folder of releases [default: $LATHE_PREFIX, the one this binary runs from, or $XDG_DATA_HOME/lathe/prefix]
    #[arg(long, value_name = "DIR")]
    prefix: Option<PathBuf>,
}

impl PrefixOption {
    fn locate(&self) -> Result<Prefix> {
        Prefix::locate(self.prefix.as_deref())
    }
}
