//! The mutations in a GraphQL document that destroy something.

use super::{Evidence, Phrase};
use crate::Resource;

/// What the mutations in `text` destroy, and words for it. The document may be quoted inside other text.
pub(crate) fn in_graphql(text: &str) -> Option<(Resource, String)> {
    mutation_fields(&text.replace("\\n", " ").replace("\\t", " ")).into_iter().find_map(|field| {
        let resource = Phrase::of(field).destroys(&[], Evidence::PlainVerb)?;
        Some((resource, format!("the mutation `{field}`")))
    })
}

/// The names at the top of each mutation's selection, which are what it does.
fn mutation_fields(text: &str) -> Vec<&str> {
    let mut fields = Vec::new();
    let (mut in_mutation, mut braces, mut brackets) = (false, 0_usize, 0_usize);
    let is_mark = |letter: char| !letter.is_alphanumeric() && letter != '_';
    for piece in text.split_inclusive(is_mark) {
        let name = piece.trim_end_matches(is_mark);
        let mark = &piece[name.len()..];
        if !in_mutation {
            // A quote after the word makes it a key or a string of its own, and no document.
            in_mutation = name == "mutation" && !["\"", "'", ":"].contains(&mark);
            (braces, brackets) = (0, 0);
        } else if braces == 1 && brackets == 0 && !name.is_empty() && mark != ":" {
            fields.push(name);
        }
        match mark {
            "(" => brackets += 1,
            ")" => brackets = brackets.saturating_sub(1),
            "{" if brackets == 0 => braces += 1,
            "}" if brackets == 0 => {
                braces = braces.saturating_sub(1);
                in_mutation &= braces > 0;
            }
            _ => {}
        }
    }
    fields
}
