"""Reading and writing databases. A driver is imported only when an address needs it."""
