//! Turns a name as it is written into a title and a dotted name.

use tree_sitter::Node;

use super::language::Rule;
use super::path::{first, text_of};

const MAX_NAME_BYTES: usize = 160;

pub(super) struct Name {
    pub title: String,
    /// Qualified as far as the definition itself says.
    pub dotted: String,
}

pub(super) fn name(node: Node, rule: &Rule, text: &str) -> Option<Name> {
    let written = |path| {
        let name = text_of(first(node, path, text)?, text).trim();
        Some(&name[..name.floor_char_boundary(MAX_NAME_BYTES)]).filter(|name| !name.is_empty())
    };
    let own = written(rule.name).or(rule.unnamed)?;
    if rule.sort == "test" {
        let title = unquoted(own);
        let slug = crate::slug(title);
        let dotted = slug.split('-').filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        return Some(Name {
            title: title.into(),
            dotted: if dotted.is_empty() { "test".into() } else { dotted },
        });
    }
    let mut parts = rule.owner.and_then(written).map(self::parts).unwrap_or_default();
    parts.extend(self::parts(own));
    let short = parts.last()?;
    let title = match (rule.sort, rule.implements.and_then(written)) {
        (sort, Some(implemented)) => format!("{sort} {implemented} for {short}"),
        (sort @ ("impl" | "extension"), None) => format!("{sort} {short}"),
        ("module" | "namespace", None) => parts.join("."),
        ("block", None) => format!("{short}!"),
        _ => short.clone(),
    };
    // `#` would be taken for a ref's own, and a space would need quoting.
    let dotted = if rule.sort == "block" { title.clone() } else { parts.join(".") };
    Some(Name { title, dotted: dotted.replace('#', "").replace(' ', "-") })
}

pub(super) fn unquoted(written: &str) -> &str {
    written.trim_matches(['"', '\'', '`'])
}

/// `Pool` and `acquire` for `Pool<T>::acquire` or `Pool.prototype.acquire`.
fn parts(written: &str) -> Vec<String> {
    let written =
        ["module.exports.", "exports."].iter().find_map(|it| written.strip_prefix(it)).unwrap_or(written);
    let starts_word = |at: usize| !written[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
    let operator = written.match_indices("operator").map(|(at, _)| at).find(|&at| {
        starts_word(at)
            && written[at + "operator".len()..]
                .starts_with(|c: char| !c.is_alphanumeric() && !"_.:".contains(c))
    });
    let (path, last) = match operator {
        Some(at) => written.split_at(at),
        None if written.starts_with('[') || !written.contains(char::is_alphanumeric) => ("", written),
        None => (written, ""),
    };
    let mut depth = 0_usize;
    let outside_generics = path.chars().filter(|&c| {
        depth += usize::from(c == '<');
        let outside = depth == 0;
        depth = depth.saturating_sub(usize::from(c == '>'));
        outside
    });
    let path: String = outside_generics.collect();
    let last =
        last.split_once("()").filter(|(name, _)| name.trim() != "operator").map_or(last, |(name, _)| name);
    let parts =
        path.split(['.', ':', '\\']).map(unquoted).filter(|&part| part != "prototype" || path == part);
    let parts = parts.chain([last]).map(|part| part.split_whitespace().collect::<Vec<_>>().join(" "));
    parts.filter(|part| !part.is_empty()).collect()
}
