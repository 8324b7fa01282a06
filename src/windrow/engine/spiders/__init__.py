"""Scrapy spiders as sources. They run in processes of their own, and the ledger holds their queue."""
