//! Finding symbols by a name, part of one, or something close to one.

use std::cmp::Reverse;

use globset::GlobMatcher;

use crate::engine::facts::Kind;
use crate::engine::index::{FileId, Snapshot};
use crate::engine::lang::Language;

#[derive(Default)]
pub struct Filter {
    /// Any, if empty.
    pub kinds: Vec<Kind>,
    pub language: Option<&'static Language>,
    pub paths: Option<GlobMatcher>,
    /// Only names that are spelled exactly as the query.
    pub exact: bool,
}

/// How well a name fits, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    OtherCase,
    Prefix,
    /// It starts a word inside the name.
    Word,
    Substring,
    /// The same but for separators, case and this many slips.
    Close(usize),
    /// The query's letters are all in it, in order.
    Scattered,
}

/// The symbols that fit `query`, best first, as files and places in their outlines. `Type.name` keeps to members of
/// such a type. Fuzzy matches are only offered where no name contains the query.
pub fn search(snapshot: &Snapshot, query: &str, filter: &Filter) -> Vec<(FileId, usize)> {
    let whole = query.trim().trim_end_matches("()");
    let containing = |owner: &str, name: &str| {
        let folded = name.to_ascii_lowercase();
        let finder = memchr::memmem::Finder::new(&folded);
        let rate = |spelled: &[u8], lower: &[u8]| {
            contained(name, &finder, spelled, lower).filter(|&fit| !filter.exact || fit == Fit::Exact)
        };
        ranked(snapshot, &folded, owner, filter, rate)
    };
    let (owner, name) =
        whole.rsplit_once(['.', ':', '#']).map_or(("", whole), |(owner, name)| (owner.trim_end_matches(':'), name));
    // Titles and labels hold dots and colons of their own.
    let mut found = containing("", whole);
    if found.is_empty() && name != whole {
        found = containing(owner, name);
    }
    if found.is_empty() && !filter.exact {
        let letters = letters_of(name.to_ascii_lowercase().as_bytes());
        found = ranked(snapshot, "", owner, filter, |_, lower| fuzzy(&letters, lower));
    }
    found
}

fn ranked(
    snapshot: &Snapshot,
    folded: &str,
    owner: &str,
    filter: &Filter,
    rate: impl Fn(&[u8], &[u8]) -> Option<Fit>,
) -> Vec<(FileId, usize)> {
    let owner = owner.replace("::", ".").to_lowercase();
    let mut hits = Vec::new();
    let rate = |spelled: &[u8], lower: &[u8]| Some((rate(spelled, lower)?, spelled.len()));
    snapshot.scan_symbols(folded, rate, |(fit, length), id, place| {
        let (file, facts) = (snapshot.file(id), snapshot.facts(id));
        let (entry, language) = (&facts.outline[place], file.language());
        let kind = facts.def(entry.def).kind();
        let is_owned = || {
            format!(".{}.{}", file.path.replace('/', "."), facts.qualified(entry))
                .to_lowercase()
                .contains(&format!(".{owner}."))
        };
        let is_wanted = (filter.kinds.is_empty() || filter.kinds.contains(&kind))
            && filter.language.is_none_or(|wanted| language.is_some_and(|own| own.name == wanted.name))
            && filter.paths.as_ref().is_none_or(|paths| paths.is_match(&*file.path))
            && (owner.is_empty() || is_owned());
        if is_wanted {
            let is_test = language.is_some_and(|language| language.is_test_code(&file.path));
            let size = Reverse(entry.end_line - entry.line);
            let qualified = (!owner.is_empty()).then(|| facts.qualified(entry).to_lowercase());
            let is_in_other =
                qualified.is_some_and(|qualified| qualified.rsplit_once('.').is_none_or(|(own, _)| own != owner));
            hits.push((
                fit,
                is_in_other,
                is_test,
                kind > Kind::Constant,
                length,
                kind.max(Kind::Macro),
                size,
                id,
                place,
            ));
        }
    });
    hits.sort_unstable();
    hits.into_iter().map(|hit| (hit.7, hit.8)).collect()
}

fn contained(query: &str, finder: &memchr::memmem::Finder, spelled: &[u8], lower: &[u8]) -> Option<Fit> {
    Some(match finder.find(lower)? {
        _ if spelled == query.as_bytes() => Fit::Exact,
        _ if spelled.len() == query.len() => Fit::OtherCase,
        0 => Fit::Prefix,
        at if !spelled[at - 1].is_ascii_alphanumeric() || spelled[at].is_ascii_uppercase() => Fit::Word,
        _ => Fit::Substring,
    })
}

fn letters_of(name: &[u8]) -> Vec<u8> {
    name.iter().copied().filter(|byte| !matches!(byte, b'_' | b'-' | b' ')).collect()
}

fn fuzzy(letters: &[u8], lower: &[u8]) -> Option<Fit> {
    let slips = match letters.len() {
        0..=2 => return None,
        3..=7 => 1,
        _ => 2,
    };
    // Each slip explains at most one letter that the name lacks, which rules out nearly all names cheaply.
    let mask = |name: &[u8]| name.iter().fold(0_u64, |mask, byte| mask | 1 << (byte % 64));
    let lacking = (mask(letters) & !mask(lower)).count_ones() as usize;
    if lacking > slips || lower.len() + slips < letters.len() {
        return None;
    }
    let length = lower.iter().filter(|byte| !matches!(byte, b'_' | b'-' | b' ')).count();
    let distance = (length.abs_diff(letters.len()) <= slips)
        .then(|| strsim::generic_damerau_levenshtein(letters, &letters_of(lower)));
    let mut rest = lower.iter();
    let is_scattered =
        || length <= 3 * letters.len() + 4 && letters.iter().all(|letter| rest.any(|byte| byte == letter));
    distance
        .filter(|&distance| distance <= slips)
        .map(Fit::Close)
        .or_else(|| { is_scattered }().then_some(Fit::Scattered))
}
