//! The README and the manual agree with the program and with each other.

use std::fs;
use std::path::{Path, PathBuf};

use regex::regex;

use crate::support::World;

struct Page {
    path: PathBuf,
    /// The text outside code blocks.
    prose: String,
    /// The code blocks that hold shell commands.
    scripts: Vec<String>,
}

impl Page {
    fn at(path: PathBuf) -> Page {
        let text = fs::read_to_string(&path).unwrap();
        let block = regex!(r"(?ms)^```(\w*)\n(.*?)^```$");
        let scripts = block.captures_iter(&text).filter(|block| ["sh", "console"].contains(&&block[1]));
        let scripts = scripts.map(|block| block[2].replace("\\\n", "")).collect();
        Page { path, prose: block.replace_all(&text, "").into_owned(), scripts }
    }

    /// As GitHub makes them of the headings.
    fn anchors(&self) -> impl Iterator<Item = String> {
        let headings = regex!(r"(?m)^#+ (.*)").captures_iter(&self.prose);
        headings.map(|heading| regex!(r"[^\w -]").replace_all(&heading[1].to_lowercase(), "").replace(' ', "-"))
    }
}

fn pages() -> Vec<Page> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = [root.to_owned(), root.join("docs")].into_iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    files
        .map(|file| file.unwrap().path())
        .filter(|path| path.extension() == Some("md".as_ref()))
        .map(Page::at)
        .collect()
}

/// Why the words are wrong usage, if they are. The missing folder keeps any command from running.
fn objection(world: &World, words: &str) -> Option<String> {
    let words = shlex::split(words).unwrap_or_else(|| panic!("unbalanced quotes: {words}"));
    let run = world.run(&[vec!["-C", "absent"], words.iter().map(String::as_str).collect()].concat());
    (run.code == 2).then_some(run.stderr)
}

#[test]
fn every_command_in_a_code_block_parses() {
    let command =
        regex!(r#"(?m)(?:^|\$ |[|&] |=\S+ |bin/| localhost/)lathe ([a-z-](?:'[^']*'|"[^"]*"|[^'"\n#<>|&])*)"#);
    let (world, mut checked) = (World::new(""), 0);
    for page in pages() {
        for found in page.scripts.iter().flat_map(|script| command.captures_iter(script)) {
            let words = &found[1];
            assert_eq!(objection(&world, words), None, "{}: lathe {words}", page.path.display());
            checked += 1;
        }
    }
    assert!(checked > 40, "only {checked} commands were found");
}

/// Prose leaves arguments out and has placeholders, so only the names of verbs and options are judged.
#[test]
fn every_verb_and_option_in_prose_exists() {
    let world = World::new("");
    let manual = world.text(&["manual"]);
    let is_verb = |word: &str| [' ', '\n'].iter().any(|end| manual.contains(&format!("## lathe {word}{end}")));
    let mut commands = std::collections::BTreeMap::new();
    for page in pages() {
        for code in regex!("`([^`]+)`").captures_iter(&page.prose) {
            let code = code[1].replace(['[', ']'], "").replace('\n', " ");
            let is_command = code
                .split_once(' ')
                .is_some_and(|(first, rest)| (first == "lathe" || is_verb(first)) && !rest.starts_with(['=', '{']));
            commands.extend(is_command.then(|| (code.trim_start_matches("lathe ").to_owned(), page.path.clone())));
        }
    }
    assert!(commands.len() > 60, "only {} commands were found", commands.len());
    for (words, page) in commands {
        let objection = objection(&world, &words).unwrap_or_default();
        let is_unknown = ["unexpected argument '-", "unrecognized subcommand"].iter().any(|it| objection.contains(it));
        assert!(!is_unknown, "{}: `{words}`: {objection}", page.display());
    }
}

#[test]
fn every_link_resolves_and_the_readme_leads_to_every_page() {
    let (pages, mut from_readme) = (pages(), Vec::new());
    for page in &pages {
        let prose = regex!("`[^`]+`").replace_all(&page.prose, "");
        for link in regex!(r"\]\(([^):#]*)(?:#([^)]*))?\)").captures_iter(&prose) {
            let target = if link[1].is_empty() { page.path.clone() } else { page.path.with_file_name(&link[1]) };
            let has = |anchor: &str| Page::at(target.clone()).anchors().any(|known| known == anchor);
            let resolves = target.exists() && link.get(2).is_none_or(|anchor| has(anchor.as_str()));
            assert!(resolves, "{}: {}", page.path.display(), &link[0]);
            from_readme.extend(page.path.ends_with("README.md").then_some(target));
        }
    }
    for page in pages.iter().filter(|page| !page.path.ends_with("README.md")) {
        assert!(from_readme.contains(&page.path), "the README has no link to {}", page.path.display());
    }
}
