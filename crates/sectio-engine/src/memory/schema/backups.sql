-- Each state of a file that an edit saw or made, once, compressed with zstd.
CREATE TABLE versions (
    hash BLOB NOT NULL PRIMARY KEY, -- SHA-256 of its bytes
    size INTEGER NOT NULL,          -- of `packed`
    packed BLOB NOT NULL
) STRICT;

-- A row is written before its file is, so `done` may lag behind the truth.
CREATE TABLE edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    root BLOB NOT NULL,             -- empty for a note, which all worktrees share
    path TEXT NOT NULL,             -- from the root with symlinks resolved, or the note's name
    note TEXT REFERENCES documents ON DELETE CASCADE,
    time INTEGER NOT NULL,
    ref TEXT NOT NULL,
    mode TEXT NOT NULL,
    restores INTEGER,               -- an undo returns to before this edit
    old BLOB,                       -- a version, or null where there is no file
    new BLOB,
    done INTEGER NOT NULL
) STRICT;

CREATE INDEX edits_by_path ON edits (root, path);
CREATE INDEX edits_by_note ON edits (note) WHERE note IS NOT NULL;
CREATE INDEX edits_by_old ON edits (old);
CREATE INDEX edits_by_new ON edits (new);

CREATE TRIGGER drop_unused_versions AFTER DELETE ON edits BEGIN
    DELETE FROM versions WHERE hash IN (OLD.old, OLD.new)
        AND NOT EXISTS (SELECT 1 FROM edits WHERE edits.old = hash)
        AND NOT EXISTS (SELECT 1 FROM edits WHERE edits.new = hash);
END;
