//! What setup tells the user.

use sectio_engine::Diff;
use sectio_engine::{Reply, counted};
use serde::Serialize;

use super::clients::Client;
use super::file::{FileChange, SettingsFile};

#[derive(Serialize)]
pub struct SetupReport {
    pub clients: Vec<Client>,
    pub dry_run: bool,
    pub files: Vec<FileRow>,
    /// How many tools the server listed, if it was started.
    pub tools: Option<usize>,
    pub steps: Vec<String>,
    /// The server's entry, for a client that setup does not know.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snippet: Option<String>,
}

/// What became of one file.
#[derive(Serialize)]
pub struct FileRow {
    path: String,
    status: &'static str,
    #[serde(skip)]
    settings: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    snippet: Option<String>,
}

impl FileRow {
    pub fn of(file: &SettingsFile, change: &FileChange) -> Self {
        let status = match (&change.before, &change.after) {
            (before, after) if before == after => "unchanged",
            (None, _) => "created",
            (_, None) => "deleted",
            _ => "updated",
        };
        Self::new(file, status)
    }

    pub fn previewed(file: &SettingsFile, change: &FileChange) -> Self {
        let before = change.before.as_deref().unwrap_or_default();
        let after = change.after.as_deref().unwrap_or_default();
        let diff = Diff::uncut(Some(before.as_bytes()), Some(after.as_bytes()));
        Self {
            diff: Some(diff.lines.concat()),
            ..Self::of(file, change)
        }
    }

    pub fn refused(file: &SettingsFile, reason: String, snippet: Option<String>) -> Self {
        Self {
            reason: Some(reason),
            snippet,
            ..Self::new(file, "refused")
        }
    }

    fn new(file: &SettingsFile, status: &'static str) -> Self {
        let mut settings: Vec<_> = file.wanted.iter().map(|setting| setting.name()).collect();
        // Two clients can share one entry.
        settings.dedup();
        Self {
            path: file.shown.clone(),
            status,
            settings,
            diff: None,
            reason: None,
            snippet: None,
        }
    }

    pub fn is_refused(&self) -> bool {
        self.reason.is_some()
    }

    fn text(&self) -> String {
        let detail = match (&self.reason, &self.snippet) {
            (Some(reason), Some(snippet)) => format!(
                ": {reason}. Fix that, then run setup again or add this yourself:\n\n{snippet}"
            ),
            (Some(reason), None) => format!(": {reason}. Fix that, or take sectio out yourself."),
            (None, _) if self.settings.is_empty() => String::new(),
            (None, _) => format!("  ({})", self.settings.join(", ")),
        };
        let diff = self.diff.as_deref().unwrap_or_default();
        format!("{:9}  {}{detail}\n{diff}", self.status, self.path)
    }
}

impl SetupReport {
    pub fn reply(self, warnings: Vec<String>) -> Reply<Self> {
        let mut text: String = self.files.iter().map(FileRow::text).collect();
        if self.files.is_empty() && self.snippet.is_none() {
            text += "nothing to remove\n";
        }
        if self.dry_run {
            text += "dry run: nothing was written\n";
        }
        if let Some(count) = self.tools {
            text += &format!("the server answers with {}\n", counted(count, "tool"));
        }
        for step in &self.steps {
            text += &format!("{step}\n");
        }
        if let Some(snippet) = &self.snippet {
            text += &format!(
                "Add this to the client's MCP settings. If it does not start its servers in the \
                project, add \"--root\" and the project's folder to \"args\".\n\n{snippet}"
            );
        }
        let status = if self.files.iter().any(FileRow::is_refused) {
            2
        } else {
            0
        };
        Reply {
            data: self,
            warnings,
            text,
            status,
        }
    }
}
