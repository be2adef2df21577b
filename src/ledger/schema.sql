CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

-- `id` is the order of arrival across origins. `body` is last, so that headers read quickly.
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    origin TEXT NOT NULL,
    seq INTEGER NOT NULL,
    at TEXT NOT NULL,
    kind TEXT NOT NULL,
    version INTEGER NOT NULL,
    subject TEXT,
    day TEXT,
    body_hash TEXT NOT NULL,
    hash TEXT NOT NULL,
    body TEXT,
    UNIQUE (origin, seq)
);
CREATE INDEX events_by_kind ON events (kind);
CREATE INDEX events_by_subject ON events (kind, subject);
-- For `facts.rs`.
CREATE INDEX facts_by_key ON events (coalesce(json_extract(body, '$.fact.task'), json_extract(body, '$.fact.batch')))
WHERE kind IN ('task.started', 'check.ran', 'task.closed', 'work.drained') AND json_valid(body);
CREATE INDEX facts_by_tree ON events (json_extract(body, '$.fact.tree')) WHERE kind = 'check.ran' AND json_valid(body);

CREATE TABLE blobs (digest TEXT PRIMARY KEY, bytes BLOB NOT NULL);

CREATE TRIGGER events_no_delete BEFORE DELETE ON events
BEGIN SELECT RAISE(ABORT, 'events cannot be deleted'); END;

-- REPLACE deletes without firing the trigger above.
CREATE TRIGGER events_no_replace BEFORE INSERT ON events
WHEN EXISTS (SELECT 1 FROM events WHERE id = NEW.id)
    OR EXISTS (SELECT 1 FROM events WHERE origin = NEW.origin AND seq = NEW.seq)
BEGIN SELECT RAISE(ABORT, 'events cannot be replaced'); END;

-- The one exception: another machine's withheld body may be filled in.
CREATE TRIGGER events_no_update BEFORE UPDATE ON events
WHEN OLD.body IS NOT NULL
    OR OLD.origin = (SELECT value FROM meta WHERE key = 'origin')
    OR (NEW.id, NEW.origin, NEW.seq, NEW.at, NEW.kind, NEW.version, NEW.subject, NEW.day, NEW.body_hash, NEW.hash)
        IS NOT (OLD.id, OLD.origin, OLD.seq, OLD.at, OLD.kind, OLD.version, OLD.subject, OLD.day, OLD.body_hash, OLD.hash)
BEGIN SELECT RAISE(ABORT, 'events cannot be changed'); END;

CREATE TRIGGER blobs_no_delete BEFORE DELETE ON blobs
BEGIN SELECT RAISE(ABORT, 'blobs cannot be deleted'); END;

CREATE TRIGGER blobs_no_update BEFORE UPDATE ON blobs
BEGIN SELECT RAISE(ABORT, 'blobs cannot be changed'); END;

-- The rest is derived: `log rebuild` empties it, and no report changes.
CREATE TABLE caches (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, rules TEXT NOT NULL, applied INTEGER NOT NULL);
CREATE TABLE cache_pages (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL);
CREATE TABLE memos (name TEXT NOT NULL UNIQUE, rules TEXT NOT NULL, hash INTEGER NOT NULL, bytes BLOB NOT NULL);
CREATE TABLE cursors (id INTEGER PRIMARY KEY, importer TEXT NOT NULL, stamp INTEGER NOT NULL, position BLOB NOT NULL);
CREATE INDEX cursor_stamps ON cursors (importer, stamp);
