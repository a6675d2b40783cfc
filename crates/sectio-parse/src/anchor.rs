//! Names for sections that stay the same on every machine.

use foldhash::HashMap;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

/// A section's name before duplicates are numbered.
#[derive(Clone, Debug)]
pub(crate) enum Anchor {
    /// Duplicates get `-1`, `-2`, as on GitHub.
    Slug(String),
    /// A qualified name or a JSON Pointer. Duplicates get `~2`, `~3`.
    Name(String),
    /// A name that holds a position or a duplicate's number, so edits elsewhere can shift it.
    Numbered(String),
    /// The section goes by its lines.
    Lines,
}

/// GitHub's anchor for a heading.
pub fn slug(title: &str) -> String {
    if title.is_ascii() {
        let mut slug = title.to_ascii_lowercase().replace(' ', "-");
        slug.retain(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
        return slug;
    }
    let is_kept = |c: &char| {
        if c.is_ascii() {
            return c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | ' ');
        }
        c.is_alphabetic()
            || c.general_category_group() == GeneralCategoryGroup::Mark
            || matches!(
                c.general_category(),
                GeneralCategory::DecimalNumber | GeneralCategory::ConnectorPunctuation
            )
    };
    title
        .to_lowercase()
        .chars()
        .filter(is_kept)
        .map(|c| if c == ' ' { '-' } else { c })
        .collect()
}

/// Hands out each name once.
#[derive(Default)]
pub(crate) struct Anchors {
    /// Each name that is taken, and how many duplicates of it have been numbered.
    repeats: HashMap<String, usize>,
}

impl Anchors {
    /// The unique name, and whether it had to be numbered.
    pub fn claim(&mut self, anchor: Anchor) -> (Option<String>, bool) {
        let (base, separator, number_offset) = match anchor {
            Anchor::Slug(base) => (base, '-', 0),
            Anchor::Name(base) => (base, '~', 1),
            Anchor::Numbered(name) => return (self.claim(Anchor::Slug(name)).0, true),
            Anchor::Lines => return (None, false),
        };
        let mut name = base.clone();
        while self.repeats.contains_key(&name) {
            let repeats = self.repeats.entry(base.clone()).or_default();
            *repeats += 1;
            name = format!("{base}{separator}{}", number_offset + *repeats);
        }
        self.repeats.insert(name.clone(), 0);
        let numbered = name != base;
        // A name that spans lines could not be printed or typed as a ref.
        if name.is_empty() || name.contains(char::is_control) {
            return (None, numbered);
        }
        (Some(name), numbered)
    }
}
