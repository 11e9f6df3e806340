-- The events stay as they are. What is derived from them is emptied, and arh folds it again when it opens.
UPDATE head SET record = '{}';
DROP TABLE entries;

-- `record` is the entry; the other columns repeat the parts of it that are searched.
CREATE TABLE entries (
    id BIGINT PRIMARY KEY,
    round BIGINT NOT NULL,
    status TEXT NOT NULL,
    author TEXT NOT NULL,
    submitted_ms BIGINT NOT NULL,
    baseline BIGINT NOT NULL,
    base BIGINT,
    tree TEXT,
    diff TEXT,
    programs TEXT,
    -- Its place in the gate's order: where it waits, or where it was last decided.
    turn BIGINT NOT NULL,
    arrival BIGINT NOT NULL,
    approval BIGINT NOT NULL,
    pending BIGINT NOT NULL,
    published BIGINT NOT NULL,
    -- It holds code of an entry that was not public when it was decided.
    keeps_private BIGINT NOT NULL,
    reviewed BIGINT NOT NULL,
    was_accepted BIGINT NOT NULL,
    -- The owner threw out its own change.
    banned BIGINT NOT NULL,
    -- Verified and not taken out, so it may be compared with others.
    ranks BIGINT NOT NULL,
    class TEXT,
    score BIGINT,
    compress_ms BIGINT,
    cpu_ms BIGINT,
    gain BIGINT,
    words TEXT NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX entries_by_status ON entries (status, id, round, reviewed, gain);
CREATE INDEX entries_by_author ON entries (author, submitted_ms);
CREATE INDEX entries_by_tree ON entries (tree);
CREATE INDEX entries_by_diff ON entries (diff);
CREATE INDEX entries_by_programs ON entries (programs);
CREATE INDEX entries_in_queue ON entries (turn, arrival, approval, author) WHERE pending = 1;
CREATE INDEX entries_in_private ON entries (author, id) WHERE published = 0;
CREATE INDEX entries_ever_accepted ON entries (id) WHERE was_accepted = 1;
CREATE INDEX entries_banned ON entries (id) WHERE banned = 1;
CREATE INDEX entries_by_score ON entries (round, class, score, cpu_ms, id, compress_ms) WHERE ranks = 1;

-- What a rejected or revoked entry was the first to add. It can be worked out again from the trees.
CREATE TABLE additions (
    entry BIGINT PRIMARY KEY,
    record TEXT NOT NULL
);

-- Each part is compressed alone, and only if that makes it smaller.
ALTER TABLE blobs ADD COLUMN deflated BIGINT NOT NULL DEFAULT 0;

-- A file is whole when `blobs` has all of its parts.
CREATE TABLE files (
    sha256 TEXT PRIMARY KEY,
    parts BIGINT NOT NULL,
    -- Before compression.
    bytes BIGINT NOT NULL,
    -- Who first sent it as a source. It counts against their quota.
    author TEXT,
    -- When an upload began that no event names yet.
    upload_ms BIGINT
);
INSERT INTO files (sha256, parts, bytes) SELECT sha256, COUNT(*), SUM(length(content)) FROM blobs GROUP BY sha256;
CREATE INDEX files_by_author ON files (author, bytes);
