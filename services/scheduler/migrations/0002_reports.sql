-- The target's crawler while robots.txt bars it.
ALTER TABLE targets ADD COLUMN barred INTEGER;
CREATE INDEX targets_barred ON targets (site, barred, due) WHERE barred IS NOT NULL;

-- One reason why a crawler could not read a URL on one day. Days and minutes count from 1970, in UTC.
CREATE TABLE problems (
    day      INTEGER NOT NULL,
    crawler  INTEGER NOT NULL,
    host     {{.Text}} NOT NULL,
    -- Orders a host's problems: the start of the URL, the feed and the cause.
    place    {{.Text}} NOT NULL,
    attempts BIGINT NOT NULL,
    first_at BIGINT NOT NULL,
    last_at  BIGINT NOT NULL,
    record   {{.Blob}} NOT NULL,
    PRIMARY KEY (day, crawler, host, place)
) {{.Clustered}};

-- The fleet's work in one minute.
CREATE TABLE activity (
    minute             BIGINT PRIMARY KEY,
    polls              BIGINT NOT NULL,
    failures           BIGINT NOT NULL,
    entries            BIGINT NOT NULL,
    pushes             BIGINT NOT NULL,
    bytes              BIGINT NOT NULL,
    shared             BIGINT NOT NULL,
    shared_bytes       BIGINT NOT NULL,
    not_modified       BIGINT NOT NULL,
    not_modified_bytes BIGINT NOT NULL,
    spared             BIGINT NOT NULL,
    spared_bytes       BIGINT NOT NULL,
    -- The planned polls, and their lateness in milliseconds.
    planned            BIGINT NOT NULL,
    lateness           BIGINT NOT NULL,
    max_lateness       BIGINT NOT NULL
) {{.Clustered}};
