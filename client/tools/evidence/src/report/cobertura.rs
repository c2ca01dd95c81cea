//! Reads the Cobertura format of `coverage xml`.

use roxmltree::{Document, Node};

use super::{Builder, ReportError};
use crate::root::{LONGEST_PATH, Root};

const FORMAT: &str = "Cobertura XML";
/// The number of `<source>` folders is bounded, because each is tried for each file.
const MOST_SOURCES: usize = 64;
/// The number of attributes is bounded, because the parser compares each attribute of a tag with every other.
const MOST_ATTRIBUTES: usize = 256;

pub(super) fn read(text: &str, builder: &mut Builder) -> Result<(), ReportError> {
    let fault = |cause: &str| ReportError::malformed(FORMAT, cause);
    if text.split('<').any(|tag| tag.matches('=').nth(MOST_ATTRIBUTES).is_some()) {
        return Err(fault(&format!("a tag has more than {MOST_ATTRIBUTES} attributes")));
    }
    // The parser refuses a DTD, and with it every entity that could expand.
    let document = Document::parse(text.trim_start()).map_err(|error| fault(&error.to_string()))?;
    let top = document.root_element();
    if !top.has_tag_name("coverage") || children(top, "packages").next().is_none() {
        return Err(ReportError::UnknownFormat);
    }
    builder.start_tool("cobertura");
    let sources = listed(top, "sources", "source").filter_map(|source| source.text()).map(str::trim);
    let sources: Vec<_> = sources.filter(|source| (1..LONGEST_PATH).contains(&source.len())).collect();
    if sources.len() > MOST_SOURCES {
        return Err(fault(&format!("it has more than {MOST_SOURCES} sources")));
    }
    for class in listed(top, "packages", "package").flat_map(|package| listed(package, "classes", "class")) {
        let name = class.attribute("filename").ok_or_else(|| fault("a class has no filename"))?;
        let lines: Option<Vec<_>> = listed(class, "lines", "line").map(count).collect();
        let lines = lines.ok_or_else(|| fault("a line lacks its number or its hits"))?;
        let path = path_of(name, &sources, &builder.root);
        builder.cover(&path, lines);
    }
    Ok(())
}

/// Finds the source folder that holds a file. The report does not say which it is.
fn path_of(name: &str, sources: &[&str], root: &Root) -> String {
    let Some(first) = sources.first().filter(|_| !name.starts_with('/')) else { return name.to_owned() };
    let under = |source: &&str| format!("{source}/{name}").replace('\\', "/");
    sources.iter().map(under).find(|path| root.folder.join(path).is_file()).unwrap_or_else(|| under(first))
}

fn count(line: Node<'_, '_>) -> Option<(u32, u64)> {
    Some((line.attribute("number")?.parse().ok()?, line.attribute("hits")?.parse().ok()?))
}

fn listed<'a>(node: Node<'a, 'a>, list: &'a str, item: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    children(node, list).flat_map(move |list| children(list, item))
}

fn children<'a>(node: Node<'a, 'a>, name: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(move |child| child.has_tag_name(name))
}
