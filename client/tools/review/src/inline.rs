//! The one patch that review can write: taking out a pass-through wrapper.

use crate::graph::function_of;
use crate::outline::name;
use crate::syntax::{Node, Syntax};
use crate::{Authority, Finding, Language, ReviewError, Scan};

impl Scan {
    /// A diff that deletes the wrapper and has its callers call what it called. Only the lab can show it to be right.
    pub fn patch_for(&self, finding: &Finding) -> Result<String, ReviewError> {
        let refuse =
            |why: &str| ReviewError::Refused(format!("review has no patch for {}: {why}", finding.id));
        let wrapper = function_of(&self.files, finding).filter(|_| finding.authority() == Authority::Propose);
        let (wrapper, target) = wrapper
            .and_then(|wrapper| Some((wrapper, wrapper.forwards_to.as_deref()?)))
            .ok_or_else(|| refuse("only a wrapper with no counter-evidence gets one"))?;
        // A method's callers keep their receiver, so it must forward to the same object.
        let target = if wrapper.owner.is_empty() {
            Some(target)
        } else {
            ["self.", "this.", "Self::"].iter().find_map(|own| target.strip_prefix(own))
        };
        let target = target.ok_or_else(|| refuse("it is a method that forwards to something else"))?;
        let (path, own) = (&finding.path, name(&wrapper.name));
        let language = Language::of(path).ok_or_else(|| refuse("its language is not known"))?;
        let mut others = self.files.outlines().filter(|(other, _)| {
            other != path && Language::of(other) == Some(language) && !language.is_script()
        });
        if others.any(|(_, outline)| {
            outline.at_top.has(own) || outline.functions.iter().any(|function| function.uses.has(own))
        }) {
            return Err(refuse("another file uses that name"));
        }

        let old = longhaul_system::files::read(&self.root().join(path), crate::source::FILE_SIZE_LIMIT)?;
        let old = String::from_utf8(old).map_err(|_| refuse("its file has changed"))?;
        let syntax = Syntax::parse(&old, language).ok_or_else(|| refuse("its file has changed"))?;
        let (mut renamed, mut from) = (String::new(), 0);
        let is_use = |token: &Node| token.kind().ends_with("identifier") && token.text() == wrapper.name;
        for token in syntax.root().tokens().filter(is_use) {
            renamed.extend([&old[from..token.bytes().start], target]);
            from = token.bytes().end;
        }
        renamed += &old[from..];

        let lines: Vec<_> = renamed.split_inclusive('\n').collect();
        let (above, rest) = lines
            .split_at_checked(wrapper.line as usize - 1)
            .ok_or_else(|| refuse("its file has changed"))?;
        let below = rest
            .iter()
            .skip((wrapper.last_line - wrapper.line) as usize + 1)
            .skip_while(|line| line.trim().is_empty());
        let is_comment = |line: &str| {
            ["//", "/*", "*", "# ", "#["].iter().any(|start| line.trim_start().starts_with(start))
        };
        let comments = above.iter().rev().take_while(|line| is_comment(line)).count();
        let new: String = above[..above.len() - comments].iter().chain(below).copied().collect();
        Syntax::parse(&new, language).ok_or_else(|| refuse("it shares its lines with other code"))?;
        Ok(similar::TextDiff::from_lines(&old, &new)
            .unified_diff()
            .header(&format!("a/{path}\t"), &format!("b/{path}\t"))
            .to_string())
    }
}
