//! The definitions that a piece of text seems to speak of. This only picks what a model is shown, so names suffice.

use std::collections::HashSet;
use std::path::Path;

use crate::engine::index::Snapshot;
use crate::engine::symbols::Symbol;

const MAX_WORDS: usize = 2_000;
/// A name with more definitions than this says too little.
const MAX_NAMESAKES: usize = 2;

/// In the order of their first mention. Of namesakes, those count whose file or owner `setting` names.
pub fn symbols(snapshot: &Snapshot, text: &str, setting: &str) -> Vec<Symbol> {
    let setting: HashSet<_> = words(setting).collect();
    let is_in_setting = |symbol: &Symbol| {
        let stem = Path::new(&*symbol.path).file_stem().and_then(|stem| stem.to_str());
        stem.into_iter().chain(symbol.qualified.rsplit('.').nth(1)).any(|name| setting.contains(name))
    };
    let mut seen = HashSet::new();
    let definitions = words(text).filter(|word| seen.insert(*word)).take(MAX_WORDS).map(|word| {
        let mut namesakes: Vec<_> =
            snapshot.symbols_named(word).into_iter().map(|at| Symbol::at(snapshot, at)).collect();
        if namesakes.len() > MAX_NAMESAKES {
            namesakes.retain(is_in_setting);
        }
        namesakes
    });
    definitions.filter(|namesakes| namesakes.len() <= MAX_NAMESAKES).flatten().collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| word.len() > 1)
}
