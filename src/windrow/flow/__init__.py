"""Flow files: reading, parameters, templates and the workspace."""
