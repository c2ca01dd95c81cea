//! Sets of names, kept as short hashes. A collision can only hide a finding, and never cause one.

use serde::{Deserialize, Serialize};

use crate::syntax::{Node, digest_of};

pub(crate) type Name = u32;

pub(crate) fn name(text: &str) -> Name {
    let digest = digest_of([text]);
    (digest ^ digest >> 32) as u32
}

/// A set of names. It can be searched only after `sort` has sorted it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Names(Vec<Name>);

impl Names {
    pub(super) fn used_in(node: Node) -> Self {
        let mut names = Self(node.tokens().filter_map(word_in).collect());
        names.sort();
        names
    }

    pub(super) fn extend(&mut self, names: impl IntoIterator<Item = Name>) {
        self.0.extend(names);
    }

    pub(super) fn sort(&mut self) {
        self.0.sort_unstable();
        self.0.dedup();
        self.0.shrink_to_fit();
    }

    pub(crate) fn has(&self, name: Name) -> bool {
        self.0.binary_search(&name).is_ok()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Name> {
        self.0.iter().copied()
    }
}

/// The name that a token uses. A string counts as one too, since a function may be looked up by its name.
pub(super) fn word_in(token: Node) -> Option<Name> {
    let is_word = || token.text().len() < 80 && token.text().chars().all(|c| c.is_alphanumeric() || c == '_');
    (token.kind().ends_with("identifier")
        || matches!(token.kind(), "string_content" | "string_fragment") && is_word())
    .then(|| name(token.text()))
}

pub(super) fn is_called(token: Node) -> bool {
    let is_last_part = matches!(token.role(), "property" | "attribute" | "field" | "name");
    let is_before_brackets = || {
        token.parent().kind() == "token_tree"
            && token.later_siblings().next().is_some_and(|next| next.bytes().start == token.bytes().end)
    };
    token.role() == "function" || is_last_part && token.parent().role() == "function" || is_before_brackets()
}
