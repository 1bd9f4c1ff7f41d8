//! References in the languages that have scopes, namespaces and declared types, but no deeper inference.

use crate::support::check_references;

macro_rules! languages {
    ($($language:ident),*) => {$(
        #[test]
        fn $language() {
            check_references(include_str!(concat!("references/", stringify!($language), ".txt")));
        }
    )*};
}

languages!(c, cpp, ruby, php, latex, csharp, kotlin, bash);
