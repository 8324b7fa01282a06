"""What runs in a spider's process. Nothing else imports Scrapy, and nothing here imports Polars."""
