//! Types as diagrams spell them, in whichever language their author thinks in.

const MAX_NESTING: usize = 32;

/// A union has the name `|`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Type {
    pub name: String,
    pub arguments: Vec<Type>,
}

/// The spellings of each standard type, in lower case; its module and name; and how many arguments it takes.
const STANDARD: &[(&str, &str, &str, usize)] = &[
    ("none void null nil unit undefined", "", "None", 0),
    ("any object dynamic unknown var mixed", "typing", "Any", 0),
    ("str string char character text varchar", "builtins", "str", 0),
    ("int integer long short byte uint bigint biginteger int32 int64 i32 i64 u8 u32 u64 usize", "builtins", "int", 0),
    ("float double number real float32 float64 f32 f64", "builtins", "float", 0),
    ("bool boolean", "builtins", "bool", 0),
    ("bytes blob", "builtins", "bytes", 0),
    ("complex", "builtins", "complex", 0),
    ("exception error", "builtins", "Exception", 0),
    ("list arraylist linkedlist array vec vector collection ilist icollection", "builtins", "list", 1),
    ("set hashset treeset", "builtins", "set", 1),
    ("frozenset", "builtins", "frozenset", 1),
    ("dict map hashmap treemap dictionary record", "builtins", "dict", 2),
    ("tuple pair", "builtins", "tuple", ANY_NUMBER),
    ("deque queue", "collections", "deque", 1),
    ("iterable ienumerable", "collections.abc", "Iterable", 1),
    ("iterator stream", "collections.abc", "Iterator", 1),
    ("sequence", "collections.abc", "Sequence", 1),
    ("mapping", "collections.abc", "Mapping", 2),
    ("awaitable promise future", "collections.abc", "Awaitable", 1),
    ("callable function func", "collections.abc", "Callable", 1),
    ("date localdate", "datetime", "date", 0),
    ("datetime localdatetime instant timestamp", "datetime", "datetime", 0),
    ("time localtime", "datetime", "time", 0),
    ("timedelta duration timespan", "datetime", "timedelta", 0),
    ("decimal bigdecimal", "decimal", "Decimal", 0),
    ("uuid guid", "uuid", "UUID", 0),
    ("path", "pathlib", "Path", 0),
];

pub const ANY_NUMBER: usize = usize::MAX;

/// The module, name and number of arguments of the Python type that `name` stands for.
pub fn standard(name: &str) -> Option<(&'static str, &'static str, usize)> {
    let name = name.rsplit(['.', ':']).next().unwrap_or(name);
    let row =
        STANDARD.iter().find(|(spellings, ..)| spellings.split(' ').any(|known| known.eq_ignore_ascii_case(name)));
    row.map(|&(_, module, name, arity)| (module, name, arity))
}

impl Type {
    pub fn new(name: &str, arguments: Vec<Type>) -> Type {
        Type { name: name.to_owned(), arguments }
    }

    /// Qualified, since the diagram may have a class of that name.
    pub fn any() -> Type {
        Type::new("typing.Any", Vec::new())
    }

    pub fn optional(self) -> Type {
        Type::new("|", vec![self, Type::new("None", Vec::new())])
    }

    pub fn parse(text: &str) -> Result<Type, String> {
        Type::nested(&angled(text), 0)
    }

    /// Types with commas between them.
    pub fn list(text: &str) -> Result<Vec<Type>, String> {
        split_outside_brackets(&angled(text), ',').into_iter().map(|part| Type::nested(part, 0)).collect()
    }

    fn nested(text: &str, depth: usize) -> Result<Type, String> {
        if depth > MAX_NESTING {
            return Err(format!("a type is nested more than {MAX_NESTING} deep"));
        }
        let text = text.trim().trim_matches(['*', '&']).trim();
        let all =
            |parts: Vec<&str>| parts.iter().map(|part| Type::nested(part, depth + 1)).collect::<Result<Vec<_>, _>>();
        let alternatives = split_outside_brackets(text, '|');
        if alternatives.len() > 1 {
            return Ok(Type::new("|", all(alternatives)?));
        }
        if let Some(inner) = text.strip_suffix('?') {
            return Ok(Type::nested(inner, depth + 1)?.optional());
        }
        if let Some(item) = text.strip_suffix("[]").or(text.strip_prefix("[]")).or(text.strip_suffix("...")) {
            return Ok(match item.trim() {
                "" => Type::new("...", Vec::new()),
                "byte" => Type::new("bytes", Vec::new()),
                _ => Type::new("list", all(vec![item])?),
            });
        }
        let Some((name, rest)) = text.split_once(['<', '[']) else {
            return Ok(if text.is_empty() { Type::any() } else { Type::new(text, Vec::new()) });
        };
        let arguments = all(split_outside_brackets(rest.strip_suffix(['>', ']']).unwrap_or(rest), ','))?;
        Ok(match name.trim() {
            "Optional" | "Option" | "Nullable" => arguments.into_iter().next().unwrap_or_else(Type::any).optional(),
            "Union" if !arguments.is_empty() => Type::new("|", arguments),
            "" => Type::new("list", arguments),
            name => Type::new(name, arguments),
        })
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.name == name || self.arguments.iter().any(|argument| argument.mentions(name))
    }

    /// Puts `arguments` in place of `parameters`, and `Any` where there are too few.
    pub fn substitute(&mut self, parameters: &[String], arguments: &[Type]) {
        match parameters.iter().position(|parameter| *parameter == self.name) {
            Some(index) => *self = arguments.get(index).cloned().unwrap_or_else(Type::any),
            None => self.arguments.iter_mut().for_each(|argument| argument.substitute(parameters, arguments)),
        }
    }
}

/// Turns Mermaid's `List~List~int~~` into `List<List<int>>`. A tilde opens if it stands between two names.
pub fn angled(text: &str) -> String {
    let text = text.replace("&lt;", "<").replace("&gt;", ">");
    let is_name = |character: char| character.is_alphanumeric() || "_?".contains(character);
    let angles = text.char_indices().map(|(at, character)| match character {
        '~' if text[..at].ends_with(is_name) && text[at + 1..].starts_with(is_name) => '<',
        '~' => '>',
        other => other,
    });
    angles.collect()
}

/// The parts of `text` that are not blank.
pub fn split_outside_brackets(text: &str, separator: char) -> Vec<&str> {
    let (mut depth, mut quoted) = (0_usize, false);
    let parts = text.split(|character| {
        match character {
            '"' => quoted = !quoted,
            '<' | '[' | '(' | '{' if !quoted => depth += 1,
            '>' | ']' | ')' | '}' if !quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        character == separator && depth == 0 && !quoted
    });
    parts.map(str::trim).filter(|part| !part.is_empty()).collect()
}
