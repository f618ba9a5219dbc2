"""All that is drawn: galleries, the site, and the report on a user's own split."""
