//! A file's syntax tree, copied into one array. Tree-sitter's own nodes are slow to find their parents and siblings.

use std::cell::RefCell;
use std::hash::Hasher;
use std::ops::ControlFlow;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use fnv::FnvHasher;
use tree_sitter::{ParseOptions, Parser};

use crate::Language;

const DEPTH_LIMIT: usize = 1000;
const TIME_LIMIT: Duration = Duration::from_secs(10);

pub(crate) struct Syntax<'s> {
    text: &'s str,
    /// In the order of the text, each before its children.
    slots: Vec<Slot>,
}

struct Slot {
    kind: &'static str,
    field: &'static str,
    is_named: bool,
    start: u32,
    end: u32,
    line: u32,
    parent: u32,
    /// The first slot that is not below it.
    next: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'s> {
    syntax: &'s Syntax<'s>,
    index: u32,
}

struct Grammar {
    language: tree_sitter::Language,
    kinds: Vec<(String, bool)>,
    fields: Vec<String>,
}

impl Grammar {
    fn of(language: Language) -> &'static Self {
        static TYPESCRIPT: LazyLock<Grammar> =
            LazyLock::new(|| Grammar::new(tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into()));
        static TSX: LazyLock<Grammar> =
            LazyLock::new(|| Grammar::new(tree_sitter_typescript::LANGUAGE_TSX.into()));
        static PYTHON: LazyLock<Grammar> =
            LazyLock::new(|| Grammar::new(tree_sitter_python::LANGUAGE.into()));
        static RUST: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_rust::LANGUAGE.into()));
        static GO: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_go::LANGUAGE.into()));
        match language {
            Language::TypeScript => &TYPESCRIPT,
            Language::Tsx => &TSX,
            Language::Python => &PYTHON,
            Language::Rust => &RUST,
            Language::Go => &GO,
        }
    }

    fn new(language: tree_sitter::Language) -> Self {
        let kind = |id| {
            (language.node_kind_for_id(id).unwrap_or_default().to_owned(), language.node_kind_is_named(id))
        };
        let field = |id| language.field_name_for_id(id).unwrap_or_default().to_owned();
        Self {
            kinds: (0..language.node_kind_count() as u16).map(kind).collect(),
            fields: (0..=language.field_count() as u16).map(field).collect(),
            language,
        }
    }
}

impl<'s> Syntax<'s> {
    /// `None` when any of it cannot be parsed.
    pub(crate) fn parse(text: &'s str, language: Language) -> Option<Self> {
        thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));
        let (grammar, began) = (Grammar::of(language), Instant::now());
        let tree = PARSER.with_borrow_mut(|parser| {
            parser.set_language(&grammar.language).ok()?;
            let mut watch = |_: &_| {
                if began.elapsed() > TIME_LIMIT { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            parser.parse_with_options(
                &mut |at, _| text.as_bytes().get(at..).unwrap_or_default(),
                None,
                Some(ParseOptions::new().progress_callback(&mut watch)),
            )
        });
        let tree = tree.filter(|tree| !tree.root_node().has_error())?;
        let mut cursor = tree.walk();
        let mut slots = Vec::<Slot>::with_capacity(text.len() / 3);
        let mut open = Vec::<u32>::new();
        loop {
            let node = cursor.node();
            let (kind, is_named) = grammar.kinds.get(usize::from(node.kind_id()))?;
            let index = slots.len() as u32;
            slots.push(Slot {
                kind,
                field: &grammar.fields[cursor.field_id().map_or(0, |id| id.get().into())],
                is_named: *is_named,
                start: node.start_byte() as u32,
                end: node.end_byte() as u32,
                line: node.start_position().row as u32 + 1,
                parent: open.last().copied().unwrap_or(0),
                next: index + 1,
            });
            // A comment or a string's content is kept as one token, because its children do not cover all its text.
            let is_whole = kind.ends_with("comment") || kind == "string_content";
            if !is_whole && cursor.goto_first_child() {
                open.push(index);
                if open.len() > DEPTH_LIMIT {
                    return None;
                }
                continue;
            }
            while !cursor.goto_next_sibling() {
                let Some(parent) = open.pop() else { return Some(Self { text, slots }) };
                cursor.goto_parent();
                slots[parent as usize].next = slots.len() as u32;
            }
        }
    }

    pub(crate) fn root(&'s self) -> Node<'s> {
        Node { syntax: self, index: 0 }
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'s> Node<'s> {
    fn slot(self) -> &'s Slot {
        &self.syntax.slots[self.index as usize]
    }

    fn at(self, index: u32) -> Self {
        Self { index, ..self }
    }

    pub(crate) fn kind(self) -> &'static str {
        self.slot().kind
    }

    /// The name of the field that it fills in its parent, or "".
    pub(crate) fn role(self) -> &'static str {
        self.slot().field
    }

    pub(crate) fn line(self) -> u32 {
        self.slot().line
    }

    pub(crate) fn last_line(self) -> u32 {
        self.at(self.slot().next - 1).line()
    }

    pub(crate) fn bytes(self) -> std::ops::Range<usize> {
        self.slot().start as usize..self.slot().end as usize
    }

    pub(crate) fn text(self) -> &'s str {
        self.syntax.text.get(self.bytes()).unwrap_or_default()
    }

    pub(crate) fn is_leaf(self) -> bool {
        self.slot().next == self.index + 1
    }

    pub(crate) fn is_comment(self) -> bool {
        self.kind().ends_with("comment")
    }

    /// Its parent. The root is its own parent.
    pub(crate) fn parent(self) -> Self {
        self.at(self.slot().parent)
    }

    pub(crate) fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| (node.index > 0).then(|| node.parent())).skip(1)
    }

    /// This node and all below it, in the order of the text.
    pub(crate) fn all(self) -> impl Iterator<Item = Self> {
        (self.index..self.slot().next).map(move |index| self.at(index))
    }

    fn siblings_from(self, first: u32, end: u32) -> impl Iterator<Item = Self> {
        let within = move |index| (index < end).then(|| self.at(index));
        std::iter::successors(within(first), move |node| within(node.slot().next))
    }

    /// Its children, with punctuation, keywords and comments.
    pub(crate) fn tokens_and_children(self) -> impl Iterator<Item = Self> {
        self.siblings_from(self.index + 1, self.slot().next)
    }

    pub(crate) fn children(self) -> impl Iterator<Item = Self> {
        self.tokens_and_children().filter(|child| child.is_substance())
    }

    pub(crate) fn later_siblings(self) -> impl Iterator<Item = Self> {
        self.siblings_from(self.slot().next, self.parent().slot().next).filter(|node| node.is_substance())
    }

    /// Its earlier siblings, nearest first and with comments.
    pub(crate) fn earlier_siblings(self) -> impl Iterator<Item = Self> {
        let earlier = |node: &Self| {
            let before = node.at(node.index.checked_sub(1).filter(|&index| index != node.slot().parent)?);
            std::iter::once(before)
                .chain(before.ancestors())
                .find(|above| above.slot().parent == node.slot().parent)
        };
        std::iter::successors(Some(self), earlier).skip(1).filter(|node| node.slot().is_named)
    }

    /// The comment that follows it on its last line.
    pub(crate) fn trailing_comment(self) -> Option<Self> {
        let next = (self.slot().next..self.syntax.slots.len() as u32)
            .map(|index| self.at(index))
            .find(|node| node.slot().is_named);
        next.filter(|next| next.is_comment() && next.line() == self.last_line())
    }

    fn is_substance(self) -> bool {
        self.slot().is_named && !self.is_comment()
    }

    pub(crate) fn field(self, name: &str) -> Option<Self> {
        self.tokens_and_children().find(|child| child.role() == name)
    }

    /// The text of one of its fields, or "" if it has none.
    pub(crate) fn text_of(self, field: &str) -> &'s str {
        self.field(field).map_or("", Self::text)
    }

    pub(crate) fn child(self, kind: &str) -> Option<Self> {
        self.tokens_and_children().find(|child| child.kind() == kind)
    }

    pub(crate) fn only_child(self) -> Option<Self> {
        let mut children = self.children();
        children.next().filter(|_| children.next().is_none())
    }

    pub(crate) fn tokens(self) -> impl Iterator<Item = Self> {
        self.all().filter(|node| node.is_leaf() && !node.is_comment())
    }

    /// A digest of its tokens, which layout and comments do not change.
    pub(crate) fn digest(self) -> u64 {
        digest_of(self.tokens().map(Self::text))
    }
}

pub(crate) fn digest_of<'t>(texts: impl IntoIterator<Item = &'t str>) -> u64 {
    let mut hasher = FnvHasher::default();
    for text in texts {
        hasher.write(text.as_bytes());
        hasher.write_u8(0);
    }
    hasher.finish()
}
