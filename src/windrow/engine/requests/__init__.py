"""When each request is made: the pace of each host, retries, and answers that need no request."""
