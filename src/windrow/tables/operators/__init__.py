"""Work on whole tables in bounded memory: sorting, grouping, matching and comparing."""
