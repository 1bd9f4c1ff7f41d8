//! What each language's files give: outlines, references, and how complete they are on real code.

mod completeness;
mod outline;
mod references;
