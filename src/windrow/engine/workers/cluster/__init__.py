"""Worker processes on other machines. They are the local ones, with their pipes carried through Redis."""
