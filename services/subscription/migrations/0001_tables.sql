{{template "shared" .}}

CREATE TABLE secrets (name {{.Text}} PRIMARY KEY, value {{.Blob}} NOT NULL);

-- Times are nanoseconds since 1970.
CREATE TABLE feeds (
    number     {{.Serial}},
    id         {{.Text}} NOT NULL UNIQUE,
    state      INTEGER NOT NULL,
    -- NULL while it is watched.
    idle_since BIGINT,
    -- 0 for a feed, 1 for a page.
    crawler    INTEGER NOT NULL,
    -- The feed that its subscribers went to.
    moved_to   {{.Text}},
    -- Its URL and title in lower case, for finding it.
    label      {{.Text}} NOT NULL,
    record     {{.Blob}} NOT NULL
);
CREATE INDEX feeds_idle ON feeds (idle_since) WHERE idle_since IS NOT NULL;
CREATE INDEX feeds_unwell ON feeds (state, number) WHERE state > 1;
CREATE INDEX feeds_pages ON feeds (number) WHERE crawler = 1;
CREATE INDEX feeds_moved ON feeds (moved_to) WHERE moved_to IS NOT NULL;

CREATE TABLE subscriptions (
    number     {{.Serial}},
    url_id     {{.Text}} NOT NULL,
    app        {{.Text}} NOT NULL,
    subscriber {{.Text}} NOT NULL,
    -- NULL once it has ended.
    feed_id    {{.Text}},
    ended      BIGINT,
    -- 1 while it is owed an answer or a backfill.
    waiting    INTEGER NOT NULL,
    -- When a tag last reported its page; NULL on other subscriptions.
    viewed     BIGINT,
    record     {{.Blob}} NOT NULL,
    UNIQUE (url_id, app, subscriber)
);
CREATE INDEX subscriptions_by_feed ON subscriptions (feed_id, app, subscriber);
CREATE INDEX subscriptions_ended ON subscriptions (ended) WHERE ended IS NOT NULL;
CREATE INDEX subscriptions_viewed ON subscriptions (viewed) WHERE viewed IS NOT NULL;
CREATE INDEX subscriptions_by_app ON subscriptions (app, subscriber, number) WHERE feed_id IS NOT NULL;

CREATE TABLE events (
    position {{.Serial}},
    app      {{.Text}} NOT NULL,
    stored   BIGINT NOT NULL,
    record   {{.Blob}} NOT NULL
);
CREATE INDEX events_by_app ON events (app, position);

CREATE TABLE replays (
    number {{.Serial}},
    record {{.Blob}} NOT NULL
);

CREATE TABLE apps (name {{.Text}} PRIMARY KEY, record {{.Blob}} NOT NULL);

CREATE TABLE tokens (
    id     {{.Text}} PRIMARY KEY,
    hash   {{.Blob}} NOT NULL UNIQUE,
    app    {{.Text}} NOT NULL,
    record {{.Blob}} NOT NULL
);

-- Our subscriptions at WebSub hubs.
CREATE TABLE pushes (
    callback {{.Text}} PRIMARY KEY,
    due      BIGINT NOT NULL,
    record   {{.Blob}} NOT NULL
);
CREATE INDEX pushes_due ON pushes (due);

CREATE TABLE endpoints (
    id      {{.Text}} PRIMARY KEY,
    app     {{.Text}} NOT NULL,
    -- Until when it is claimed or backing off.
    ready   BIGINT NOT NULL,
    -- NULL while it is owed nothing.
    due     BIGINT,
    -- NULL for a webhook.
    expires BIGINT,
    record  {{.Blob}} NOT NULL
);
CREATE INDEX endpoints_due ON endpoints (due) WHERE due IS NOT NULL;
CREATE INDEX endpoints_expiring ON endpoints (expires) WHERE expires IS NOT NULL;

CREATE TABLE deliveries (
    number   {{.Serial}},
    endpoint {{.Text}} NOT NULL,
    -- NULL once it is parked.
    due      BIGINT,
    queued   BIGINT NOT NULL,
    record   {{.Blob}} NOT NULL
);
CREATE INDEX deliveries_in_turn ON deliveries (endpoint, due, number);
CREATE INDEX deliveries_pending ON deliveries (queued) WHERE due IS NOT NULL;
CREATE INDEX deliveries_parked ON deliveries (queued) WHERE due IS NULL;

-- The sites on which each app's tag counts.
CREATE TABLE tag_sites (
    app  {{.Text}} NOT NULL,
    site {{.Text}} NOT NULL,
    PRIMARY KEY (app, site)
) {{.Clustered}};

-- The entries whose pages are being fetched.
CREATE TABLE articles (id {{.Text}} PRIMARY KEY, feed_id {{.Text}} NOT NULL, record {{.Blob}} NOT NULL);
CREATE INDEX articles_by_feed ON articles (feed_id);
