//! The repo toolset, on a CodeRoot API and on the embedded store.

mod api;
mod embedded;
