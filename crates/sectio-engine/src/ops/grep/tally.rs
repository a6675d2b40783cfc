//! Counts the matches in every file without parsing, so that only the files on the page are parsed.

use std::sync::Arc;

use sectio_parse::Format;

use super::LINE_BYTES;
use super::matches;
use super::pattern::Pattern;
use crate::files::{Found, MAX_FILE_BYTES, PathFilter, Skip, content_rule, read_bytes};
use crate::{Call, Result, Source, Target, Workspace};

pub struct Count {
    pub path: String,
    pub lines: usize,
    /// Of the lines as a reply would show them.
    pub bytes: usize,
}

#[derive(Default)]
pub struct Tally {
    pub counts: Vec<Count>,
    pub searched: usize,
    pub skipped: Vec<(String, Skip)>,
}

/// `--glob`: a path must match one of those wanted, if any are, and none that starts with `!`.
#[derive(Default)]
pub struct Globs {
    wanted: Vec<PathFilter>,
    unwanted: Vec<PathFilter>,
}

impl Globs {
    pub fn new<'a>(globs: impl Iterator<Item = &'a String>) -> Result<Self> {
        let mut all = Self::default();
        for glob in globs {
            match glob.strip_prefix('!') {
                Some(glob) => all.unwanted.push(PathFilter::glob(glob)?),
                None => all.wanted.push(PathFilter::glob(glob)?),
            }
        }
        Ok(all)
    }

    pub fn admit(&self, path: &str) -> bool {
        let any = |globs: &[PathFilter]| globs.iter().any(|glob| glob.matches(path));
        (self.wanted.is_empty() || any(&self.wanted)) && !any(&self.unwanted)
    }
}

impl Tally {
    pub fn of_folder(
        workspace: &Workspace,
        folder: &str,
        globs: &Globs,
        pattern: &Pattern,
        call: &Call,
    ) -> Result<Self> {
        type Worker = (Tally, Vec<u8>, Option<Pattern>);
        let workers =
            workspace.walk_by_name(folder, |(tally, bytes, own): &mut Worker, found| match found {
                Found::File(path, _) if globs.admit(&path) && call.check_cancelled().is_ok() => {
                    // Threads that share a regex contend for its scratch space.
                    if let Err(skip) =
                        tally.add_file(workspace, &path, own.get_or_insert_with(|| pattern.clone()), bytes)
                    {
                        tally.skipped.push((path, skip));
                    }
                }
                Found::Skipped(path, skip) if skip.is_fault() && globs.admit(&path) => {
                    tally.skipped.push((path, skip))
                }
                _ => {}
            })?;
        call.check_cancelled()?;
        let mut all = Self::default();
        for (tally, ..) in workers {
            all.counts.extend(tally.counts);
            all.skipped.extend(tally.skipped);
            all.searched += tally.searched;
        }
        all.counts.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(all)
    }

    fn add_file(
        &mut self,
        workspace: &Workspace,
        path: &str,
        pattern: &Pattern,
        bytes: &mut Vec<u8>,
    ) -> Result<(), Skip> {
        read_bytes(&workspace.root().join(path), MAX_FILE_BYTES, bytes)?;
        content_rule(path, bytes).map_or(Ok(()), Err)?;
        if Format::detect(path, "").is_extracted() {
            let document = workspace.parse(path, bytes).map_err(|error| Skip::Unreadable(error.message))?;
            self.add(&Target::of_document(Arc::new(Source::of_file(path, document, 0))), pattern);
            return Ok(());
        }
        let mut count = Count { path: String::new(), lines: 0, bytes: 0 };
        let add = |line: sectio_parse::Span| {
            count.lines += 1;
            count.bytes += line.len().min(LINE_BYTES);
        };
        // Escapes and NULs can mean ISO-2022-JP and UTF-16, which are valid UTF-8 as well.
        match str::from_utf8(bytes).ok().filter(|_| memchr::memchr2(0, 0x1b, bytes).is_none()) {
            Some(text) => pattern.each_line(text.strip_prefix('\u{feff}').unwrap_or(text), add),
            None => {
                pattern.each_line(&sectio_parse::decode(path, bytes).map_err(|_| Skip::Binary)?.text, add)
            }
        }
        self.searched += 1;
        self.counts.extend((count.lines > 0).then(|| Count { path: path.to_owned(), ..count }));
        Ok(())
    }

    pub fn add(&mut self, target: &Target, pattern: &Pattern) {
        let lines = matches::lines(target, pattern);
        let bytes = lines.iter().map(|line| line.bytes().min(LINE_BYTES)).sum();
        self.searched += 1;
        self.counts.extend((!lines.is_empty()).then(|| Count {
            path: target.source.path.clone(),
            lines: lines.len(),
            bytes,
        }));
    }
}
