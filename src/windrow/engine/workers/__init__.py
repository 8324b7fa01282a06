"""The processes that fetch pages and run scripts, on this machine or on others."""
