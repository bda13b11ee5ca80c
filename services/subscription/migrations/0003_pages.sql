-- 0 for a feed, 1 for a page.
ALTER TABLE feeds ADD COLUMN crawler INTEGER NOT NULL DEFAULT 0;
-- The feed that its subscribers went to.
ALTER TABLE feeds ADD COLUMN moved_to {{.Text}};
-- Its URL and title in lower case, for finding it.
ALTER TABLE feeds ADD COLUMN label {{.Text}} NOT NULL DEFAULT '';
CREATE INDEX feeds_pages ON feeds (number) WHERE crawler = 1;
CREATE INDEX feeds_moved ON feeds (moved_to) WHERE moved_to IS NOT NULL;
INSERT INTO counters (name, value) SELECT 'feeds.0.' || state, count(*) FROM feeds WHERE idle_since IS NULL GROUP BY state;

-- When a tag last reported its page; NULL on other subscriptions.
ALTER TABLE subscriptions ADD COLUMN viewed BIGINT;
CREATE INDEX subscriptions_viewed ON subscriptions (viewed) WHERE viewed IS NOT NULL;
CREATE INDEX subscriptions_by_app ON subscriptions (app, subscriber, number) WHERE feed_id IS NOT NULL;

-- The sites on which each app's tag counts.
CREATE TABLE tag_sites (
    app  {{.Text}} NOT NULL,
    site {{.Text}} NOT NULL,
    PRIMARY KEY (app, site)
) {{.Clustered}};

-- The entries whose pages are being fetched.
CREATE TABLE articles (id {{.Text}} PRIMARY KEY, feed_id {{.Text}} NOT NULL, record {{.Blob}} NOT NULL);
CREATE INDEX articles_by_feed ON articles (feed_id);
