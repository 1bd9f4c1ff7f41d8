//! What the one resolver needs to be told of a language.

use std::sync::Arc;

use crate::engine::facts::{Kind, Role};

/// Members that a prelude's types declare for what syntax does with them: a loop over one, ...
pub const ELEMENT: &str = "__element__";
/// ... a subscript, ...
pub const INDEXED: &str = "__indexed__";
/// ... `await`, ...
pub const AWAITED: &str = "__awaited__";
/// ... and Rust's `?` or Python's `with`.
pub const UNWRAPPED: &str = "__unwrapped__";

/// Languages that can refer to each other's code share their rules.
pub struct Rules {
    pub family: &'static str,
    /// Declarations of the standard types that carry project types through, such as lists, written in the language.
    /// A name from outside the project means the prelude's definition of it, if there is one.
    pub prelude: &'static str,
    /// Files that steer [`Rules::module`]. A name that starts with `*` matches by its ending.
    pub manifests: &'static [&'static str],
    /// Where an import's specifier leads from a file.
    pub module: fn(&dyn Workspace, from: &str, specifier: &str) -> Place,
    /// The folder from which all files share what [`Rules::module`] says, but for specifiers that start with a dot.
    pub import_base: for<'p> fn(&dyn Workspace, from: &'p str) -> &'p str,
    /// The module that is reached as a member of another, given as its file or folder.
    pub submodule: fn(&dyn Workspace, parent: &str, name: &str) -> Option<Place>,
    /// The module whose top-level names a file sees without importing them, given the package that the file declares.
    pub surroundings: fn(path: &str, package: &str) -> Option<Place>,
    /// The module that a name means when nothing defines it.
    pub unbound: fn(&dyn Workspace, from: &str, name: &str) -> Option<Place>,
    /// Whether a name in this role can mean a definition of this kind.
    pub admits: fn(Role, Kind) -> bool,
    /// The same for a member of a value.
    pub admits_member: fn(Role, Kind) -> bool,
    /// The file that runs before this one can be imported.
    pub runs_first: fn(&dyn Workspace, path: &str) -> Option<String>,
    /// Built-in functions that reach code by a name computed at run time.
    pub reflection: &'static [&'static str],
    /// The stems of the files that stand for their folder.
    pub folder_modules: &'static [&'static str],
    /// Whether other files can import a package of this name.
    pub is_importable: fn(package: &str) -> bool,
    /// The function at which a program starts.
    pub entry_point: &'static str,
    /// Functions that run while a file loads, even as members of a class.
    pub load_hooks: &'static [&'static str],
    /// Decorators that hand their function to no one.
    pub plain_decorators: &'static [&'static str],
    /// Whether a file's path alone says that it is run as a program.
    pub is_program: fn(path: &str) -> bool,
    /// Names by which code starts a program, or runs a file that it does not import.
    pub launchers: &'static [&'static str],
    /// Whether a file holds tests.
    pub is_test: fn(path: &str) -> bool,
    /// The folder to all of whose tests a file applies, if any.
    pub sets_up: fn(path: &str) -> Option<&str>,
    /// The module that runs the examples in documentation as tests.
    pub example_runner: &'static str,
    /// The method that a call of a class runs; empty if it has the class's name.
    pub constructor: &'static str,
    /// The member that makes a value callable.
    pub call_operator: &'static str,
    /// The member whose type lends a value all of its own members, as Rust's `Deref::Target` does.
    pub deref: &'static str,
    /// The members by which a project's own types answer to [`ELEMENT`] and its kin.
    pub operators: &'static [(&'static str, &'static str)],
    /// The files of a folder load together.
    pub loads_by_package: bool,
    /// Frameworks find classes by their annotations.
    pub injects: bool,
    /// Any file may hold tests.
    pub inline_tests: bool,
    /// A call has as many arguments as its function has parameters. A lone `ExprId::ANY` stands for any number.
    pub exact_arity: bool,
    /// Every visible name is seen by the extractor, so one that nothing defines is built in.
    pub closed: bool,
    /// A definition replaces the earlier ones of its name in the scope.
    pub rebinds: bool,
    /// Namespaces of one name are one namespace, whatever files they are in.
    pub open_namespaces: bool,
    /// What comes from a library is never of a project's type, short of a cast.
    pub opaque_libraries: bool,
    /// A definition may be announced elsewhere, as in a header.
    pub prototypes: bool,
    /// Values gain members at run time, modules are values, and strings can name code.
    pub dynamic: bool,
    /// A method sees its class's members, inherited ones too, by their bare names.
    pub implicit_receiver: bool,
    /// Functions of one name in one scope are different functions, told apart by their parameters.
    pub overloads: bool,
    /// A type implements every interface whose methods it has.
    pub structural: bool,
    /// A class's bases only lend it their members, which its own hide and do not override.
    pub embedding: bool,
    /// Modules do not see the names of the modules around them.
    pub sealed_modules: bool,
}

impl Rules {
    pub const PLAIN: Rules = Rules {
        family: "",
        prelude: "",
        manifests: &[],
        module: |_, _, specifier| Place::Namespace(specifier.into()),
        import_base: |_, from| folder_of(from),
        submodule: |_, _, _| None,
        surroundings: |_, package| Some(Place::Namespace(package.into())),
        unbound: |_, _, _| None,
        admits: |_, _| true,
        admits_member: |_, _| true,
        runs_first: |_, _| None,
        reflection: &[],
        folder_modules: &[],
        is_importable: |_| true,
        entry_point: "main",
        load_hooks: &[],
        plain_decorators: &[],
        is_program: |_| false,
        launchers: &["exec", "popen", "system", "Process", "ProcessBuilder"],
        is_test: is_in_test_folder,
        sets_up: |_| None,
        example_runner: "",
        constructor: "",
        call_operator: "",
        deref: "",
        operators: &[],
        loads_by_package: false,
        injects: false,
        inline_tests: false,
        exact_arity: false,
        closed: false,
        rebinds: false,
        open_namespaces: true,
        opaque_libraries: false,
        prototypes: false,
        dynamic: false,
        implicit_receiver: false,
        overloads: false,
        structural: false,
        embedding: false,
        sealed_modules: false,
    };

    /// The last word of the imports that lead to a file.
    pub fn module_name<'p>(&self, path: &'p str) -> &'p str {
        if self.stands_for_folder(path) { file_name(folder_of(path)) } else { stem(path) }
    }

    pub fn stands_for_folder(&self, path: &str) -> bool {
        self.folder_modules.contains(&stem(path))
    }
}

fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}

pub(super) fn is_in_test_folder(path: &str) -> bool {
    // A `test` folder deep inside a package is often a library for tests, as Django's is.
    let is_test = |(depth, folder)| {
        matches!(folder, "tests" | "spec" | "__tests__")
            || folder == "test" && (depth == 0 || path.contains("src/test/"))
    };
    folder_of(path).split('/').enumerate().any(is_test)
}

/// Where a module is.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Place {
    File(Arc<str>),
    /// A folder that only holds submodules.
    Folder(Arc<str>),
    /// The files of a folder together; with a name, those that declare that package.
    Package(Arc<str>, Option<Arc<str>>),
    /// Whatever is declared in the dotted namespace of this name, in any file. The empty one is the global namespace.
    Namespace(Arc<str>),
    /// Provably not in the project.
    Outside,
    /// It may be in the project, but cannot be found.
    Unknown,
}

/// The project's files, as import rules see them. Paths are relative to the root, which is "".
pub trait Workspace {
    fn has_file(&self, path: &str) -> bool;
    fn has_folder(&self, path: &str) -> bool;
    /// The paths of all files of this name, which may start with that of their folder.
    fn files_named(&self, name: &str) -> Vec<Arc<str>>;
    /// A manifest, parsed as TOML or JSON with comments by its extension, else as one string; null if that fails.
    fn manifest(&self, path: &str) -> Arc<serde_json::Value>;
    /// The folders that the project's settings say imports start from.
    fn source_roots(&self) -> &[String];
}

/// The folder that holds `path`.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The folders around `path`, from its own out to the root.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder_of(path)), |folder| (!folder.is_empty()).then(|| folder_of(folder)))
}

/// `relative` as seen from `folder`, with `.` and `..` worked out. A path that leaves the root starts with `..`.
pub fn join(folder: &str, relative: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in folder.split('/').chain(relative.split('/')).filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() {
            parts.push(part);
        }
    }
    parts.join("/")
}
