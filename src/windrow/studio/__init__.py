"""The visual editor: a web server for one workspace, and the built front end in static/."""
