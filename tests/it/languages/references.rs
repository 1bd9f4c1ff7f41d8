//! References in the languages that have scopes, namespaces and declared types, but no deeper inference.

use crate::support::check_references;

#[test]
fn each_language_lists_the_references_that_its_fixture_marks() {
    super::fixtures("references").for_each(|(_, cases)| check_references(&cases));
}
