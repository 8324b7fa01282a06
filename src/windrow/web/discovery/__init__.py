"""From a request that a browser made to the plain `fetch` that makes it again."""
