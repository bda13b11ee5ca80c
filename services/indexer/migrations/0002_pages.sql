-- The page behind the entry, once it has been read.
ALTER TABLE entries ADD COLUMN article {{.Blob}};

-- For a page that redirects, the id of the URL that it leads to.
ALTER TABLE feeds ADD COLUMN leads_to {{.Text}};
CREATE INDEX feeds_redirecting ON feeds (leads_to) WHERE leads_to IS NOT NULL;
