-- One schema for SQLite and PostgreSQL. A migration that has been released is never edited.

-- The history. `head` and `entries` are a fold of it.
CREATE TABLE events (
    seq BIGINT PRIMARY KEY,
    record TEXT NOT NULL
);

-- One row. Updating it first is what makes writers take turns.
CREATE TABLE head (
    turnstile BIGINT NOT NULL,
    record TEXT NOT NULL
);
INSERT INTO head VALUES (0, '{}');

-- `record` is the entry; the other columns repeat the parts of it that are searched.
CREATE TABLE entries (
    id BIGINT PRIMARY KEY,
    round BIGINT NOT NULL,
    status TEXT NOT NULL,
    author TEXT NOT NULL,
    submitted_ms BIGINT NOT NULL,
    base BIGINT,
    tree TEXT,
    diff TEXT,
    programs TEXT,
    -- Its place in the gate's order: where it waits, or where it was last decided.
    turn BIGINT NOT NULL,
    approval BIGINT NOT NULL,
    pending BIGINT NOT NULL,
    -- Verified and not taken out, so it may be compared with others.
    ranks BIGINT NOT NULL,
    class TEXT,
    total_bytes BIGINT,
    compress_ms BIGINT,
    cpu_ms BIGINT,
    gain BIGINT,
    words TEXT NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX entries_by_status ON entries (status, id, round, approval, gain);
CREATE INDEX entries_by_author ON entries (author, submitted_ms);
CREATE INDEX entries_by_base ON entries (base);
CREATE INDEX entries_by_tree ON entries (tree);
CREATE INDEX entries_by_diff ON entries (diff);
CREATE INDEX entries_by_programs ON entries (programs);
CREATE INDEX entries_in_queue ON entries (turn, approval) WHERE pending = 1;
CREATE INDEX entries_by_size ON entries (round, class, total_bytes, cpu_ms, id, compress_ms) WHERE ranks = 1;

-- Files by their SHA-256, in parts: sources, listings of trees, results, archives, decompressors.
CREATE TABLE blobs (
    sha256 TEXT NOT NULL,
    part BIGINT NOT NULL,
    content BYTEA NOT NULL,
    PRIMARY KEY (sha256, part)
);

CREATE TABLE tokens (
    sha256 TEXT PRIMARY KEY,
    record TEXT NOT NULL
);
