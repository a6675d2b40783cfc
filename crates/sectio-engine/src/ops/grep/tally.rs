//! Counts the matches in every file without parsing, so that only the files of a page are parsed.

use std::sync::Arc;

use grep_searcher::Searcher;
use sectio_parse::{Format, Span};

use super::pattern::Pattern;
use super::plain::PlainText;
use super::{FileCount, Grep, LINE_BYTES, matches};
use crate::base::{Call, Kind, Result};
use crate::documents::{Documents, PathFilter, Resolved, Source, Target};
use crate::files::{Found, MAX_FILE_BYTES, Mount, Opener, Skip, open};
use crate::index::Role;

/// The order in which documents are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// The project's own code and documents.
    Source,
    /// Examples, changelogs, and generated or vendored code.
    Secondary,
    Test,
    /// Notes, pages and summaries.
    Memory,
    /// Command output, of which there can be a great deal.
    Output,
}

impl Priority {
    fn of(path: &str, kind: Kind) -> Self {
        if kind == Kind::Run {
            return Self::Output;
        }
        if kind.is_stored() {
            return Self::Memory;
        }
        match Role::of(path, kind, "") {
            Role::Main => Self::Source,
            Role::Test => Self::Test,
            _ => Self::Secondary,
        }
    }
}

/// The matching lines of one document, or of the part of it that the request names.
pub struct Count {
    pub path: String,
    pub priority: Priority,
    pub is_code: bool,
    is_mounted: bool,
    pub lines: usize,
    /// Of the lines as a reply would show them.
    bytes: usize,
    /// The text, if the request names it rather than its folder.
    pub named: Option<Target>,
}

#[derive(Default)]
pub struct Tally {
    /// By priority, then the project's own first, then code before other files, then by path.
    /// None is zero when made.
    pub counts: Vec<Count>,
    /// How many documents were searched.
    pub searched: usize,
    pub skipped: Vec<(String, Skip)>,
}

/// `--glob`: a path must match one of those wanted, if any are, and none that starts with `!`.
#[derive(Default)]
struct Globs {
    wanted: Vec<PathFilter>,
    unwanted: Vec<PathFilter>,
}

impl Globs {
    fn new(globs: &[String]) -> Result<Self> {
        let mut all = Self::default();
        for glob in globs {
            match glob.strip_prefix('!') {
                Some(glob) => all.unwanted.push(PathFilter::glob(glob)?),
                None => all.wanted.push(PathFilter::glob(glob)?),
            }
        }
        Ok(all)
    }

    fn admit(&self, path: &str) -> bool {
        let any = |globs: &[PathFilter]| globs.iter().any(|glob| glob.matches(path));
        (self.wanted.is_empty() || any(&self.wanted)) && !any(&self.unwanted)
    }
}

/// Where files are looked for.
#[derive(Clone, Copy)]
enum Place<'a> {
    Folder(&'a str),
    Mount(&'a Mount),
}

impl Tally {
    pub fn of_request(
        request: &Grep,
        documents: &Documents,
        pattern: &Pattern,
        call: &Call,
    ) -> Result<Self> {
        let globs = Globs::new(&request.glob)?;
        let mut tally = Self::default();
        if request.path.is_empty() {
            tally.add_workspace(documents, &[&globs], pattern, call)?;
            if request.glob.is_empty() {
                tally.add_memory(documents, pattern)?;
            }
        }
        for path in &request.path {
            if documents.is_glob(path) {
                tally.add_glob(documents, path, &globs, pattern, call)?;
                continue;
            }
            if let Some(site) = documents.site(path) {
                for page in documents.load_site(&site) {
                    if globs.admit(page.id.as_str()) {
                        tally.add_parsed(&Target::of_document(page), pattern);
                    }
                }
                continue;
            }
            match documents.resolve(path)? {
                Resolved::Folder(folder) => {
                    let place = Place::Folder(&folder.path);
                    tally.add_files(documents, place, &[&globs], pattern, call)?;
                }
                Resolved::Text(target) => tally.add_text(target, pattern),
            }
        }
        for count in &mut tally.counts {
            count.is_mounted = documents.files().is_mounted(&count.path);
        }
        tally.sort();
        Ok(tally)
    }

    pub fn total(&self) -> usize {
        self.counts.iter().map(|count| count.lines).sum()
    }

    /// Roughly what a reply spends on a matching line.
    pub fn tokens_per_line(&self) -> usize {
        let bytes: usize = self.counts.iter().map(|count| count.bytes).sum();
        4 + bytes / self.total().max(1) / 4
    }

    /// Each file with its number of matches, leaving out the first `skip` matches of the list.
    pub fn files_from(&self, mut skip: usize) -> Vec<FileCount> {
        let mut files: Vec<FileCount> = Vec::new();
        for count in &self.counts {
            let left = count.lines.saturating_sub(skip);
            skip = skip.saturating_sub(count.lines);
            match files.last_mut() {
                Some(last) if last.path == count.path => last.count += left,
                _ if left == 0 => {}
                _ => files.push(FileCount {
                    path: count.path.clone(),
                    count: left,
                }),
            }
        }
        files
    }

    /// Also drops text that the request names twice, as in a file and its folder.
    fn sort(&mut self) {
        let span = |count: &Count| match &count.named {
            Some(target) => target.span.clone(),
            None => 0..usize::MAX,
        };
        self.counts.sort_by(|a, b| {
            let place = (a.priority, a.is_mounted, !a.is_code, &a.path, span(a).start);
            let order = place.cmp(&(b.priority, b.is_mounted, !b.is_code, &b.path, span(b).start));
            order.then(span(b).end.cmp(&span(a).end))
        });
        self.counts
            .dedup_by(|later, kept| later.path == kept.path && span(later).end <= span(kept).end);
        self.skipped.sort_by(|a, b| a.0.cmp(&b.0));
        self.skipped.dedup_by(|a, b| a.0 == b.0);
    }

    /// The project and the folders that the user mounted. One of those that cannot be walked is
    /// reported, and does not hold up the others.
    fn add_workspace(
        &mut self,
        documents: &Documents,
        globs: &[&Globs],
        pattern: &Pattern,
        call: &Call,
    ) -> Result<()> {
        self.add_files(documents, Place::Folder(""), globs, pattern, call)?;
        for mount in &documents.files().searched_mounts() {
            if let Err(error) = self.add_files(documents, Place::Mount(mount), globs, pattern, call)
            {
                call.check_cancelled()?;
                let skip = Skip::Unreadable(error.message);
                self.skipped.push((mount.point().to_owned(), skip));
            }
        }
        Ok(())
    }

    /// A glob reaches into a package or an ignored folder if it starts with that.
    fn add_glob(
        &mut self,
        documents: &Documents,
        glob: &str,
        others: &Globs,
        pattern: &Pattern,
        call: &Call,
    ) -> Result<()> {
        if glob.starts_with('!') {
            let own = Globs::new(&[glob.to_owned()])?;
            return self.add_workspace(documents, &[others, &own], pattern, call);
        }
        let filter = PathFilter::new(documents, glob)?;
        let mut mounts = Vec::new();
        if let Some(start) = filter.start() {
            mounts = documents.files().mounts_to_search(start)?;
        }
        let own = Globs {
            wanted: vec![filter],
            unwanted: Vec::new(),
        };
        let globs = [others, &own];
        if mounts.is_empty() {
            return self.add_workspace(documents, &globs, pattern, call);
        }
        for mount in &mounts {
            self.add_files(documents, Place::Mount(mount), &globs, pattern, call)?;
        }
        Ok(())
    }

    fn add_files(
        &mut self,
        documents: &Documents,
        place: Place,
        globs: &[&Globs],
        pattern: &Pattern,
        call: &Call,
    ) -> Result<()> {
        let admits = |path: &str| globs.iter().all(|globs| globs.admit(path));
        let visit = |worker: &mut Option<Worker>, found: Found| {
            let worker = worker.get_or_insert_with(|| Worker::new(pattern));
            match found {
                Found::File(path, _) if admits(&path) && call.check_cancelled().is_ok() => {
                    if let Err(skip) = worker.add_file(documents, &path) {
                        worker.tally.skipped.push((path, skip));
                    }
                }
                Found::Skipped(path, skip) if skip.is_fault() && admits(&path) => {
                    worker.tally.skipped.push((path, skip));
                }
                _ => {}
            }
        };
        let workers = match place {
            Place::Folder(folder) => documents.files().walk_by_name(folder, visit)?,
            Place::Mount(mount) => documents.files().walk_all_of(mount, &visit)?,
        };
        call.check_cancelled()?;
        for Worker { tally, .. } in workers.into_iter().flatten() {
            self.counts.extend(tally.counts);
            self.skipped.extend(tally.skipped);
            self.searched += tally.searched;
        }
        Ok(())
    }

    /// Memory that cannot be read is reported, and does not hold up the search of the files.
    fn add_memory(&mut self, documents: &Documents, pattern: &Pattern) -> Result<()> {
        let entries = match documents.list_stored() {
            Ok(entries) => entries,
            Err(error) => {
                let skip = Skip::Unreadable(error.message);
                self.skipped.push(("memory".into(), skip));
                return Ok(());
            }
        };
        for entry in entries {
            // A label can take a search of the workspace, so only a match that is shown gets one.
            if let Some((_, source)) = documents.load_unlabelled(&entry.name)? {
                self.add_parsed(&Target::of_document(Arc::new(source)), pattern);
            }
        }
        Ok(())
    }

    fn add_text(&mut self, target: Target, pattern: &Pattern) {
        if let Some(count) = self.add_parsed(&target, pattern) {
            count.named = Some(target);
        }
    }

    fn add_parsed(&mut self, target: &Target, pattern: &Pattern) -> Option<&mut Count> {
        let mut lines = LineCount::default();
        for line in matches::lines(target, pattern) {
            lines.add(0..line.bytes());
        }
        self.add(target.source.id.as_str(), lines, || target.source.kind)
    }

    /// Records a searched document. Returns its count, if anything in it matched.
    fn add(&mut self, path: &str, found: LineCount, kind: impl Fn() -> Kind) -> Option<&mut Count> {
        self.searched += 1;
        if found.lines == 0 {
            return None;
        }
        let kind = kind();
        self.counts.push(Count {
            path: path.to_owned(),
            priority: Priority::of(path, kind),
            is_code: kind == Kind::Code,
            is_mounted: false,
            lines: found.lines,
            bytes: found.bytes,
            named: None,
        });
        self.counts.last_mut()
    }
}

#[derive(Default)]
struct LineCount {
    lines: usize,
    bytes: usize,
}

impl LineCount {
    fn add(&mut self, line: Span) {
        self.lines += 1;
        self.bytes += line.len().min(LINE_BYTES);
    }
}

/// One thread's state. Threads that share a regex contend for its scratch space.
struct Worker {
    tally: Tally,
    pattern: Pattern,
    searcher: Searcher,
    opener: Opener,
}

impl Worker {
    fn new(pattern: &Pattern) -> Self {
        Self {
            tally: Tally::default(),
            pattern: pattern.clone(),
            searcher: Pattern::searcher().build(),
            opener: Opener::default(),
        }
    }

    fn add_file(&mut self, documents: &Documents, path: &str) -> Result<(), Skip> {
        if Format::detect(path, "").is_extracted() || documents.files().has_converter(path) {
            let bytes = read_whole(documents, path)?;
            let document = documents
                .files()
                .parse(path, &bytes)
                .map_err(|error| Skip::of_error(path, &error))?;
            let source = Arc::new(Source::of_file(path, document, 0));
            self.tally
                .add_parsed(&Target::of_document(source), &self.pattern);
            return Ok(());
        }
        let found = match self.count_streamed(documents, path) {
            Ok(found) => found,
            Err(_) => self.count_decoded(documents, path)?,
        };
        let kind = || Format::detect(path, "").kind().into();
        self.tally.add(path, found, kind);
        Ok(())
    }

    /// Fails if the file is anything but plain UTF-8 with line feeds.
    fn count_streamed(&mut self, documents: &Documents, path: &str) -> std::io::Result<LineCount> {
        let root = documents.files();
        let file = if root.is_mounted(path) {
            open(&root.absolute(path))?
        } else {
            self.opener.open(root.path(), path)?
        };
        let text = PlainText::new(path, file);
        let mut found = LineCount::default();
        self.pattern
            .each_streamed_line(&mut self.searcher, text, |line| found.add(line))?;
        Ok(found)
    }

    fn count_decoded(&self, documents: &Documents, path: &str) -> Result<LineCount, Skip> {
        let bytes = read_whole(documents, path)?;
        let decoded = sectio_parse::decode(&bytes).map_err(|_| Skip::Binary)?;
        let mut found = LineCount::default();
        self.pattern
            .each_line(&decoded.text, |line| found.add(line));
        Ok(found)
    }
}

fn read_whole(documents: &Documents, path: &str) -> Result<Vec<u8>, Skip> {
    let mut bytes = Vec::new();
    documents.files().read_bytes(
        &documents.files().absolute(path),
        MAX_FILE_BYTES,
        &mut bytes,
    )?;
    match documents.files().content_rule(path, &bytes) {
        Some(skip) => Err(skip),
        None => Ok(bytes),
    }
}
