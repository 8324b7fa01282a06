"""A page's own scripts, run without a browser to learn which request they would make."""
