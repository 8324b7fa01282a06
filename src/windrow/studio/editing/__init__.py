"""How an edit changes a flow: its text, the links between its steps, and the columns that they name."""
