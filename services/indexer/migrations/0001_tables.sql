{{template "shared" .}}

-- Times are nanoseconds since 1970.
CREATE TABLE feeds (
    number   {{.Serial}},
    id       {{.Text}} NOT NULL UNIQUE,
    expires  BIGINT,
    -- For a page that redirects, the id of the URL that it leads to.
    leads_to {{.Text}},
    record   {{.Blob}} NOT NULL
);
CREATE INDEX feeds_expiring ON feeds (expires) WHERE expires IS NOT NULL;
CREATE INDEX feeds_redirecting ON feeds (leads_to) WHERE leads_to IS NOT NULL;

-- Feeds that have been dropped, whose other rows are still to go.
CREATE TABLE dropped (feed BIGINT PRIMARY KEY);

CREATE TABLE entries (
    number     {{.Serial}},
    feed       BIGINT NOT NULL,
    identity   BIGINT NOT NULL,
    -- With ordinal, the entry's place in its feed's order. In seconds, to reach any year.
    dated      BIGINT NOT NULL,
    ordinal    BIGINT NOT NULL,
    -- The feed's revision that first stored it.
    revision   BIGINT NOT NULL,
    first_seen BIGINT NOT NULL,
    left_at    BIGINT,
    record     {{.Blob}} NOT NULL,
    -- The page behind the entry, once it has been read.
    article    {{.Blob}},
    UNIQUE (feed, identity)
);
CREATE INDEX entries_in_order ON entries (feed, dated, ordinal);
CREATE INDEX entries_left ON entries (left_at) WHERE left_at IS NOT NULL;

-- What the identity package remembers, which outlives the entries' content.
CREATE TABLE seen (
    feed     BIGINT NOT NULL,
    identity BIGINT NOT NULL,
    data     {{.Blob}} NOT NULL,
    PRIMARY KEY (feed, identity)
) {{.Clustered}};

CREATE TABLE seen_keys (
    feed     BIGINT NOT NULL,
    key      BIGINT NOT NULL,
    identity BIGINT NOT NULL,
    PRIMARY KEY (feed, key)
) {{.Clustered}};

-- The parts of a document that is too large for one message, until all have come.
CREATE TABLE parts (
    document BIGINT NOT NULL,
    part     INTEGER NOT NULL,
    received BIGINT NOT NULL,
    data     {{.Blob}} NOT NULL,
    PRIMARY KEY (document, part)
);

-- One row.
CREATE TABLE search_state (record {{.Blob}} NOT NULL);

-- Ranges of a feed's identities that are to be indexed again.
CREATE TABLE search_queue (
    position {{.Serial}},
    feed     BIGINT NOT NULL,
    first    BIGINT NOT NULL,
    last     BIGINT NOT NULL
);

CREATE TABLE search_documents (
    number   {{.Serial}},
    feed     BIGINT NOT NULL,
    identity BIGINT NOT NULL,
    -- In seconds.
    dated    BIGINT NOT NULL,
    -- A hash of each word, in order.
    title    {{.Blob}} NOT NULL,
    body     {{.Blob}} NOT NULL,
    UNIQUE (feed, identity)
);

-- Each document's tokens, by its number. Positions are not needed, since the hashes check phrases.
{{if .Postgres}}
ALTER TABLE search_documents ALTER body SET STORAGE EXTERNAL;
CREATE TABLE search_tokens (number BIGINT PRIMARY KEY, tokens TSVECTOR NOT NULL);
ALTER TABLE search_tokens ALTER tokens SET STORAGE EXTERNAL, ALTER tokens SET STATISTICS 0;
CREATE INDEX search_by_token ON search_tokens USING gin (tokens);
{{else}}
CREATE VIRTUAL TABLE search_tokens USING fts5 (tokens, content = '', contentless_delete = 1, detail = none, tokenize = ascii);
-- Reading backwards decodes a whole page for each skip, so pages are small.
INSERT INTO search_tokens (search_tokens, rank) VALUES ('pgsz', 1000);
{{end}}
