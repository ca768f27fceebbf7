"""One page, and one table, of what extracted reviews praise and complain about."""
