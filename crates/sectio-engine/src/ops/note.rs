//! `note`: stores an observation, pinned to the text that it is about.

use std::sync::Arc;

use serde::Serialize;

use crate::base::redact::{self, Redactor};
use crate::base::{Call, Code, Error, Kind, Result};
use crate::documents::Resolved;
use crate::documents::source::join_ref;
use crate::memory::{EdgeKind, Pin, StoredRecord, documents, edges, new_name};
use crate::ops::read::names;
use crate::ops::{Effect, Operation, Page, Reply};
use crate::workspace::Workspace;

/// Remember something, optionally about sections
#[derive(Clone, Debug, Default, clap::Args, serde::Deserialize)]
pub struct Note {
    /// Markdown; `-` reads it from standard input
    #[arg(allow_hyphen_values = true)]
    pub text: String,
    /// A heading for it
    #[arg(long)]
    pub title: Option<String>,
    /// What it is about; reading that shows the note
    #[arg(long = "ref", value_name = "REF")]
    pub refs: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Noted {
    #[serde(rename = "ref")]
    pub reference: String,
    pub title: String,
    /// The refs that it is pinned to.
    pub about: Vec<String>,
    /// How many secrets were masked.
    pub redacted: usize,
}

impl Operation for Note {
    const NAME: &'static str = "note";
    const DESCRIPTION: &'static str = "Save a finding or decision for later sessions. Search finds it; reading its refs shows it.";
    const EFFECT: Effect = Effect::Remembers;

    type Data = Noted;

    fn run(self, workspace: &Arc<Workspace>, call: &Call) -> Result<Reply<Noted>> {
        let mut redactor = Redactor::default();
        let markdown = self.markdown(call)?;
        documents::check_note_size(markdown.len())?;
        let text = redactor.redact(&markdown);
        let title = documents::title_of(&text);
        let pins = self.pins(workspace, call)?;
        let memory = workspace.memory();
        let reference = memory.write(|connection| {
            let name = new_name(connection, Kind::Note)?;
            let note = StoredRecord::new(name, Kind::Note, title.clone(), call.session.clone());
            documents::put(connection, &note, &text)?;
            edges::set(connection, &note.name, EdgeKind::About, &pins)?;
            Ok(note.name)
        })?;

        let mut about = Vec::new();
        for pin in &pins {
            let path = memory.own_path(&pin.path).unwrap_or(&pin.path);
            about.push(join_ref(path, &pin.suffix));
        }
        let noted = Noted {
            reference,
            title,
            about,
            redacted: redactor.count,
        };
        let text = noted.text();
        Ok(Page::new(call, Vec::new()).reply(noted, text))
    }
}

impl Note {
    /// The note's text, under its title if it has one.
    fn markdown(&self, call: &Call) -> Result<String> {
        let given = match call.stdin {
            Some(read_stdin) if self.text == "-" => read_stdin()?,
            _ => self.text.clone(),
        };
        let body = given.trim_start_matches('\u{feff}').trim_end();
        if matches!(body, "" | "-") {
            return Err(Error::invalid("the note is empty", "give its text"));
        }
        let title = self.title.as_deref().unwrap_or_default();
        let title_words: Vec<_> = title.split_whitespace().collect();
        let heading = format!("# {}", title_words.join(" "));
        if title_words.is_empty() || body.lines().next() == Some(&heading) {
            return Ok(format!("{body}\n"));
        }
        Ok(format!("{heading}\n\n{body}\n"))
    }

    /// A pin for each ref, without repeats.
    fn pins(&self, workspace: &Arc<Workspace>, call: &Call) -> Result<Vec<Pin>> {
        let documents = workspace.documents();
        let mut pins = Vec::new();
        for reference in &self.refs {
            let resolved = match documents.resolve(reference) {
                Err(error) if error.code == Code::NotFound => {
                    Resolved::Text(names::only_one(error, workspace, reference, call)?)
                }
                resolved => resolved?,
            };
            let pin = match resolved {
                Resolved::Folder(folder) => Pin::of_folder(documents.memory(), &folder.path),
                Resolved::Text(target) => documents.pin(&target),
            };
            if !pins.contains(&pin) {
                pins.push(pin);
            }
        }
        Ok(pins)
    }
}

impl Noted {
    fn text(&self) -> String {
        let mut text = format!("{}  saved", self.reference);
        if !self.about.is_empty() {
            text += &format!(" about {}", self.about.join(", "));
        }
        format!("{text}{}\n", redact::remark(self.redacted))
    }
}
