-- Notes, pages, command output and summaries. Times are milliseconds since the epoch.
CREATE TABLE documents (
    name TEXT NOT NULL PRIMARY KEY, -- its ref
    kind TEXT NOT NULL,
    extension TEXT NOT NULL,        -- picks the parser
    title TEXT NOT NULL,
    session TEXT,
    created INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    size INTEGER NOT NULL,
    hash INTEGER NOT NULL,
    details TEXT NOT NULL           -- a JSON object whose keys depend on the kind
) STRICT, WITHOUT ROWID;

-- Apart from the rest, so that listing documents reads no text.
CREATE TABLE texts (
    name TEXT NOT NULL PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
    text TEXT NOT NULL
) STRICT;

-- From a stored document to some text, with enough to recognize that text after it has moved.
CREATE TABLE edges (
    source TEXT NOT NULL REFERENCES documents ON DELETE CASCADE,
    position INTEGER NOT NULL,
    kind TEXT NOT NULL,             -- `about` or `derived_from`
    path TEXT NOT NULL,             -- from the top of the worktree, or a stored document's name
    suffix TEXT NOT NULL,
    hash TEXT NOT NULL,
    lines INTEGER NOT NULL,
    landmark TEXT NOT NULL,         -- the hash of its longest line
    twins INTEGER NOT NULL,         -- other sections with its title
    -- The rest only saves work.
    found TEXT,                     -- the path that the text has moved to
    next_search INTEGER NOT NULL DEFAULT 0,
    seen INTEGER NOT NULL DEFAULT 0, -- the hash of the file's stamp when `holds` was decided
    holds INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (source, position)
) STRICT, WITHOUT ROWID;

-- The last time that each session read, edited or fetched each ref.
CREATE TABLE activity (
    session TEXT NOT NULL,          -- empty for the command line
    action TEXT NOT NULL,
    path TEXT NOT NULL,
    suffix TEXT NOT NULL,
    hash TEXT NOT NULL,
    lines INTEGER NOT NULL,
    landmark TEXT NOT NULL,
    twins INTEGER NOT NULL,
    time INTEGER NOT NULL,
    PRIMARY KEY (session, action, path, suffix)
) STRICT, WITHOUT ROWID;
