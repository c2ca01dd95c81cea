//! All that the rules need of one file. It depends on the file's content alone, and so is what the cache keeps.

mod bodies;
mod dialect;
mod go;
mod handlers;
mod names;
mod python;
mod rust;
mod script;
mod shapes;
mod stubs;
mod testing;
mod wrappers;

use dialect::{Dialect, FunctionHead, TestHead};
use longhaul_record::Redacted;
use longhaul_runners::TestSign;
pub(crate) use names::{Name, Names, name};
use serde::{Deserialize, Serialize};

use crate::Language;
use crate::syntax::{Node, Syntax, digest_of};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Outline {
    pub(crate) imports: Vec<Import>,
    pub(crate) functions: Vec<Function>,
    pub(crate) handlers: Vec<Handler>,
    pub(crate) tests: Vec<Test>,
    /// What it exports, each with a digest of its declaration.
    pub(crate) surface: Vec<(String, u64)>,
    /// The names that it uses other than by calling them.
    pub(crate) values: Names,
    /// The names that it uses outside any function.
    pub(crate) at_top: Names,
    /// The modules, types and aliases that it declares.
    pub(crate) declared: Names,
    /// Each alias that it declares, with the name that the alias stands for.
    pub(crate) aliases: Vec<(Name, Name)>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Import {
    pub(crate) module: String,
    /// The names that are imported from the module, in languages where one may be a module itself.
    pub(crate) items: Vec<String>,
    pub(crate) line: u32,
    /// It is optional, conditional or only for types, and so need not resolve.
    pub(crate) is_excused: bool,
    /// Rust's `mod name;`.
    pub(crate) is_submodule: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Visibility {
    Private,
    Internal,
    Exported,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Function {
    pub(crate) name: String,
    /// Its class or type, or "".
    pub(crate) owner: String,
    pub(crate) line: u32,
    pub(crate) last_line: u32,
    /// The byte offset of its name.
    pub(crate) offset: usize,
    pub(crate) visibility: Visibility,
    /// Whether something else requires it to exist: a trait, a base class, a decorator or a platform.
    pub(crate) has_contract: bool,
    pub(crate) is_test_code: bool,
    pub(crate) digest: u64,
    /// The digest of its body without the names of its locals, if there is enough of a body.
    pub(crate) shape: Option<u64>,
    pub(crate) uses: Names,
    pub(crate) assertions: u32,
    pub(crate) forwards_to: Option<String>,
    pub(crate) stub: Option<Stub>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Stub {
    /// It says that it is to be done.
    Declared,
    /// It only says that it is not implemented, which may be meant.
    Bare,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Handler {
    /// The function that it is in, and the first call that it guards.
    pub(crate) anchor: String,
    pub(crate) line: u32,
    pub(crate) digest: u64,
    pub(crate) logs: bool,
    /// The literal that it gives in place of the error.
    pub(crate) fallback: Option<String>,
    pub(crate) catches_all: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Test {
    pub(crate) name: String,
    pub(crate) line: u32,
    pub(crate) is_skipped: bool,
    /// It runs its assertions over a table.
    pub(crate) repeats: bool,
    pub(crate) assertions: u32,
    pub(crate) digest: u64,
    pub(crate) uses: Names,
}

impl Function {
    pub(crate) fn full_name(&self) -> String {
        if self.owner.is_empty() { self.name.clone() } else { format!("{}.{}", self.owner, self.name) }
    }
}

/// Redacts and shortens text from a file, so that it may be cached and shown.
fn for_storage(text: &str) -> String {
    let is_name =
        text.len() <= 24 && text.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_./".contains(&byte));
    if is_name { text.to_owned() } else { Redacted::new(text).one_line(200).into_string() }
}

impl Outline {
    /// `None` when it cannot be parsed.
    pub(crate) fn read(text: &str, language: Language) -> Option<Self> {
        let syntax = Syntax::parse(text, language)?;
        let dialect: &dyn Dialect = match language {
            Language::TypeScript | Language::Tsx => &script::Script::new(syntax.root()),
            Language::Python => &python::Python,
            Language::Rust => &rust::Rust,
            Language::Go => &go::Go::new(syntax.root()),
        };
        let mut outline = Self::default();
        // The functions that the node is in, outermost first.
        let mut within: Vec<FunctionHead> = Vec::new();
        for node in syntax.root().all() {
            while within.pop_if(|head| head.whole.bytes().end <= node.bytes().start).is_some() {}
            if node.is_leaf() {
                outline.note_token(node, within.last());
                continue;
            }
            dialect.imports(node, &mut outline.imports);
            outline.declared.extend(dialect.declares(node).into_iter().map(name));
            if let Some(alias) = node.field("alias")
                && let Some(own) = node.field("name").or_else(|| node.field("path"))
            {
                outline.aliases.push((name(alias.text()), name(bodies::last_part(own.text()))));
            }
            outline.tests.extend(dialect.test(node).as_ref().map(Test::new));
            if let Some(caught) =
                dialect.handler(node).filter(|_| within.iter().all(|head| !head.is_test_code))
            {
                outline.handlers.extend(handlers::judge(&caught, within.last()));
            }
            if let Some(head) = dialect.function(node) {
                let function = Function::new(&head, language);
                if head.visibility == Visibility::Exported && !head.is_test_code {
                    let declaration =
                        head.whole.tokens().take_while(|token| token.bytes().start < head.body.bytes().start);
                    outline.surface.push((function.full_name(), digest_of(declaration.map(Node::text))));
                }
                outline.functions.push(function);
                within.push(head);
            } else if within.is_empty() {
                outline
                    .surface
                    .extend(dialect.export(node).map(|(name, digest)| (for_storage(name), digest)));
            }
        }
        for import in &mut outline.imports {
            import.module = for_storage(&import.module);
        }
        for names in [&mut outline.values, &mut outline.at_top, &mut outline.declared] {
            names.sort();
        }
        Some(outline)
    }

    fn note_token(&mut self, token: Node, function: Option<&FunctionHead>) {
        let Some(word) = names::word_in(token).filter(|_| function.is_none_or(|head| head.name != token))
        else {
            return;
        };
        if !names::is_called(token) {
            self.values.extend([word]);
        }
        if function.is_none() {
            self.at_top.extend([word]);
        }
    }
}

impl Function {
    fn new(head: &FunctionHead, language: Language) -> Self {
        let statements = bodies::statements(head.body);
        Self {
            name: for_storage(head.name.text()),
            owner: for_storage(head.owner),
            line: head.name.line(),
            last_line: head.whole.last_line(),
            offset: head.name.bytes().start,
            visibility: head.visibility,
            has_contract: head.has_contract,
            is_test_code: head.is_test_code,
            digest: head.whole.digest(),
            shape: shapes::shape(head, &statements, matches!(language, Language::Rust | Language::Go)),
            uses: Names::used_in(head.body),
            assertions: TestSign::Assertion.count_in(testing::bare_code(head.body)),
            forwards_to: wrappers::forwards_to(head, &statements).map(for_storage),
            stub: stubs::stub(head, &statements),
        }
    }
}

impl Test {
    fn new(head: &TestHead) -> Self {
        let code = format!("{}\n{}", head.marks, testing::bare_code(head.whole));
        Self {
            name: for_storage(head.name.text().trim_matches(['"', '\'', '`'])),
            line: head.name.line(),
            is_skipped: head.is_out_of_focus || TestSign::Skip.count_in(code) > 0,
            repeats: testing::repeats(head.body),
            assertions: TestSign::Assertion.count_in(testing::bare_code(head.body)),
            digest: head.body.digest(),
            uses: Names::used_in(head.body),
        }
    }
}
