"""Getting a message to mail, a chat or a webhook, for alerts and digests."""
