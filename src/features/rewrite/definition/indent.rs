//! Re-indents new code for its place in a file.

use std::ops::Range;

use crate::engine::index::Source;
use crate::engine::lang::{Language, Node};

/// The indentation of the line that holds `offset`.
pub fn indent_at(text: &str, offset: usize) -> &str {
    leading_space(&text[text[..offset].rfind('\n').map_or(0, |newline| newline + 1)..])
}

fn leading_space(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// `code` as it must stand after `indent` on its first line, with the file's choice of tabs or spaces.
pub fn fitted(source: &Source, code: &str, indent: &str) -> String {
    let own = leading_space(code);
    let literals = multi_line_literals(source.language(), code);
    let mut start = 0;
    let lines: Vec<_> = code
        .split('\n')
        .map(|line| {
            let is_data = literals.iter().any(|literal| literal.start < start && start < literal.end);
            start += line.len() + 1;
            (if is_data { line } else { line.strip_prefix(own).unwrap_or(line.trim_start()) }, is_data)
        })
        .collect();
    let from = step(lines.iter().filter(|(_, is_data)| !is_data).map(|(line, _)| *line));
    let steps = from.zip(step(source.text.lines())).filter(|(from, to)| from.contains('\t') != to.contains('\t'));
    let placed = lines.iter().enumerate().map(|(number, &(line, is_data))| {
        if is_data || number == 0 {
            return line.to_owned();
        }
        let (space, rest) = line.split_at(leading_space(line).len());
        let space = steps.map_or_else(|| space.to_owned(), |(from, to)| space.replace(from, to));
        if rest.is_empty() { String::new() } else { format!("{indent}{space}{rest}") }
    });
    placed.collect::<Vec<_>>().join("\n")
}

/// One level of indentation. A single space only aligns, as in a comment's column of stars.
fn step<'t>(lines: impl Iterator<Item = &'t str>) -> Option<&'t str> {
    lines.filter(|line| !line.trim().is_empty()).map(leading_space).find(|space| !matches!(*space, "" | " "))
}

/// The strings whose value would change with their indentation. One that is a statement only documents.
fn multi_line_literals(language: &'static Language, code: &str) -> Vec<Range<usize>> {
    let Ok(syntax) = language.parse(code) else { return Vec::new() };
    let is_string = |node: &Node| ["string", "heredoc", "nowdoc"].iter().any(|word| node.kind().contains(word));
    let is_data =
        |node: &Node| node.parent().is_none_or(|parent| !is_string(&parent) && parent.kind() != "expression_statement");
    syntax.root().descendants().filter(|node| is_string(node) && is_data(node)).map(|node| node.range()).collect()
}
