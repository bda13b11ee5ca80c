{{template "shared" .}}

-- Times are nanoseconds since 1970.
CREATE TABLE targets (
    number  {{.Serial}},
    id      {{.Text}} NOT NULL UNIQUE,
    site    {{.Text}} NOT NULL,
    lane    INTEGER NOT NULL,
    due     BIGINT NOT NULL,
    refresh BIGINT NOT NULL,
    -- The target's crawler while robots.txt bars it.
    barred  INTEGER,
    record  {{.Blob}} NOT NULL
);
CREATE INDEX targets_by_turn ON targets (site, lane, due);
CREATE INDEX targets_unwatched ON targets (due) WHERE lane = 4;
CREATE INDEX targets_barred ON targets (site, barred, due) WHERE barred IS NOT NULL;

-- A host waits in the queue of each lane in which it has a target, or has one job open.
CREATE TABLE hosts (
    name        {{.Text}} PRIMARY KEY,
    region      {{.Text}} NOT NULL,
    urgent_at   BIGINT,
    poll_at     BIGINT,
    bulk_at     BIGINT,
    job_region  {{.Text}},
    job_bulk    INTEGER,
    job_expires BIGINT,
    record      {{.Blob}} NOT NULL
) {{.Clustered}};
CREATE INDEX hosts_urgent ON hosts (region, urgent_at) WHERE urgent_at IS NOT NULL;
CREATE INDEX hosts_poll ON hosts (region, poll_at) WHERE poll_at IS NOT NULL;
CREATE INDEX hosts_bulk ON hosts (region, bulk_at) WHERE bulk_at IS NOT NULL;
CREATE INDEX hosts_busy ON hosts (job_region, job_bulk, job_expires) WHERE job_region IS NOT NULL;

-- Every region that has had a fetcher. Hosts not yet placed are in ''.
CREATE TABLE regions (name {{.Text}} PRIMARY KEY, egress {{.Text}} NOT NULL DEFAULT '');
INSERT INTO regions (name) VALUES ('');

-- The last site of a registrable domain to throttle us.
CREATE TABLE domains (
    name       {{.Text}} PRIMARY KEY,
    site       {{.Text}} NOT NULL,
    remembered BIGINT NOT NULL,
    held_until BIGINT NOT NULL
);
CREATE INDEX domains_held ON domains (held_until);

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
