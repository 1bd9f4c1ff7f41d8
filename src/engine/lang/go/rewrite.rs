//! What edits need to know of Go.

use crate::engine::lang::{Editing, folder_of};

pub static EDITING: Editing = Editing {
    pattern_contexts: &[("func _() {\n", "\n}\n"), ("", "\n"), ("var _ ", "\n"), ("type _ struct {\n", "\n}\n")],
    keywords: "_ break case chan const continue default defer else fallthrough for func go goto if import interface map \
        package range return select struct switch type var",
    is_special: |name, is_member| match is_member {
        true => STANDARD_METHODS.split(' ').any(|method| method == name),
        false => ["main", "init"].contains(&name),
    },
    is_standard: |path| !path.split('/').next().unwrap_or_default().contains('.'),
    objection: |_, new, site| {
        let is_foreign = folder_of(site.path) != folder_of(site.home) || site.is_qualified && !site.is_member;
        (is_foreign && !new.starts_with(char::is_uppercase))
            .then_some("another package can only use a name with a capital")
    },
    ..Editing::PLAIN
};

/// The methods of the standard library's interfaces, which a type implements without saying so.
const STANDARD_METHODS: &str = "Accept AppendBinary AppendText As At Bounds Close ColorModel Commit Deadline Done Error \
    Flush Format GoString GobDecode GobEncode Hijack Is IsBoolFlag Len Less Lock LogValue MarshalBinary MarshalJSON \
    MarshalText MarshalXML MarshalXMLAttr MarshalYAML Open Pop Push Read ReadAt ReadByte ReadDir ReadFrom ReadRune \
    Rollback RoundTrip Scan Seek ServeHTTP Set Stat String Swap Temporary Timeout Unlock UnmarshalBinary UnmarshalJSON \
    UnmarshalText UnmarshalXML UnmarshalXMLAttr UnmarshalYAML UnreadByte UnreadRune Unwrap Value Write WriteAt \
    WriteByte WriteHeader WriteString WriteTo";
