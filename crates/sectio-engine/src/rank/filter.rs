//! Which documents a search looks in.

use crate::base::{Kind, Result, since};
use crate::documents::{Documents, PathFilter};
use crate::index::{IndexRecord, Properties};

#[derive(Clone, Default)]
pub struct Filter {
    /// A document must match one of these, if there are any. The same goes for `kinds`.
    paths: Vec<PathFilter>,
    kinds: Vec<Kind>,
    /// In epoch milliseconds.
    since: Option<i64>,
    /// Its front matter must have all of these.
    properties: Properties,
}

impl Filter {
    pub fn new(
        documents: &Documents,
        paths: &[String],
        kinds: &[Kind],
        since: Option<&str>,
    ) -> Result<Self> {
        let paths = paths.iter().map(|path| PathFilter::new(documents, path));
        Ok(Self {
            paths: paths.collect::<Result<_>>()?,
            kinds: kinds.to_vec(),
            since: since.map(since::parse).transpose()?,
            properties: Properties::default(),
        })
    }

    pub fn paths(&self) -> &[PathFilter] {
        &self.paths
    }

    /// The same, for documents of one kind.
    pub fn of_kind(mut self, kind: Kind) -> Self {
        self.kinds = vec![kind];
        self
    }

    /// Adds `--tag` and `--where`.
    pub fn with_front_matter(mut self, tags: &[String], conditions: &[String]) -> Result<Self> {
        self.properties = Properties::wanted(tags, conditions)?;
        Ok(self)
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
            && self.kinds.is_empty()
            && self.since.is_none()
            && self.properties.is_empty()
    }

    pub fn admits(&self, record: &IndexRecord) -> bool {
        if !self.kinds.is_empty() && !self.kinds.contains(&record.kind) {
            return false;
        }
        if self
            .since
            .is_some_and(|since| record.stamp.modified_millis() < since)
        {
            return false;
        }
        record.properties.has_all(&self.properties) && self.admits_path(&record.path)
    }

    pub fn admits_path(&self, path: &str) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|filter| filter.matches(path))
    }
}
