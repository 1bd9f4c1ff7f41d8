//! References, calls, blast radius and test selection.

mod blast;
mod calls;
mod diagrams;
mod refs;
