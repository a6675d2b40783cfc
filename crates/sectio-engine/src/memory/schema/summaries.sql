-- What a model answered, by a hash of the model's name and the request. The rowid gives the age.
CREATE TABLE answers (
    key BLOB NOT NULL UNIQUE,
    path TEXT NOT NULL,             -- the document or folder that it was asked about
    subject TEXT NOT NULL,          -- the whole ref
    text TEXT,                      -- null: the request overflowed and was split
    cut_off INTEGER NOT NULL
) STRICT;

CREATE INDEX answers_by_path ON answers (path);

-- Forgetting a stored document forgets what a model said about it.
CREATE TRIGGER forget_answers_about AFTER DELETE ON documents BEGIN
    DELETE FROM answers WHERE path = old.name;
END;

-- Forgetting a model's summary lets it be written anew.
CREATE TRIGGER forget_answers_behind AFTER DELETE ON documents WHEN old.details ->> '$.method' = 'model' BEGIN
    DELETE FROM answers WHERE subject = old.details ->> '$.of';
END;
