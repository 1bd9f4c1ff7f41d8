//! Markdown, whose symbols are its headings.

use super::walk::{Heading, sections};
use super::{Editing, Language, Node, NodeKinds, Rules};

pub static MARKDOWN: Language = Language {
    name: "markdown",
    extensions: &["md", "markdown"],
    grammar: || tree_sitter_md::LANGUAGE.into(),
    extract: |b, root| sections(b, &root.descendants().filter_map(heading).collect::<Vec<_>>(), root.range().end),
    nodes: NodeKinds { identifiers: &[], nesting: &[], handlers: &[] },
    rules: &Rules { family: "markdown", is_test: |_| false, ..Rules::PLAIN },
    editing: &Editing { is_prose: true, ..Editing::PLAIN },
    ..Language::PLAIN
};

fn heading(node: Node) -> Option<Heading> {
    // One inside a quote or a list divides nothing.
    let is_heading = node.kind().ends_with("_heading") && node.parent()?.kind() == "section";
    let is_nested = || std::iter::successors(Some(node), Node::parent).any(|outer| outer.kind() == "block_quote");
    let content = node.field("heading_content").filter(|_| is_heading && !is_nested())?;
    let level = node.children().find_map(|marker| marker.kind().chars().find_map(|letter| letter.to_digit(10)))?;
    let text = content.text().trim_end();
    let unclosed = text.trim_end_matches('#');
    Some(Heading {
        level: level as usize,
        title: if unclosed.ends_with(' ') { unclosed } else { text },
        at: content.start(),
        line: node.range().start..content.range().start + text.len(),
    })
}
