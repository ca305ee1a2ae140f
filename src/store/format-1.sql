-- 'plan' is what resume needs; 'run' is the result as JSON.
CREATE TABLE documents (
    name TEXT PRIMARY KEY,
    body TEXT NOT NULL
) STRICT;

CREATE TABLE judges (
    key TEXT PRIMARY KEY,
    body TEXT NOT NULL
) STRICT;

-- Rows are never deleted. A call with neither answer nor void was cut short by a halt.
CREATE TABLE calls (
    id INTEGER PRIMARY KEY,
    address TEXT NOT NULL,
    request BLOB NOT NULL,
    live INTEGER NOT NULL,
    setup INTEGER NOT NULL,
    arm TEXT,
    role TEXT NOT NULL,
    attempts INTEGER NOT NULL,
    errors INTEGER NOT NULL,
    empties INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cost REAL NOT NULL,
    void TEXT,
    answer TEXT
) STRICT;

CREATE INDEX live_calls ON calls (address) WHERE live;

-- The key is a JSON array: setup, game, phase, attempt, round, arm, first judge.
CREATE TABLE trials (
    position INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    body TEXT NOT NULL
) STRICT;
