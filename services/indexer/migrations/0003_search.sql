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
