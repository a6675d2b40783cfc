-- Holds slots.
CREATE TABLE IF NOT EXISTS net."pool" (
  id integer PRIMARY KEY,
  note text DEFAULT 'CREATE TABLE not_a_table'
);

CREATE INDEX pool_note ON net.pool (note);

INSERT INTO net.pool VALUES (1, lower('A'));

/* The idle ones. */
CREATE OR REPLACE VIEW idle AS
SELECT id FROM net.pool;

CREATE FUNCTION acquire(wait integer) RETURNS integer AS $$
  SELECT 1;
$$ LANGUAGE sql;

CREATE TYPE state AS ENUM ('idle');

CREATE TRIGGER on_take AFTER UPDATE ON net.pool FOR EACH ROW EXECUTE FUNCTION acquire();
