"""What a worker does with each page, for each kind of fetching step."""
