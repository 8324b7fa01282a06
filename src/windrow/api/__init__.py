"""The operations that `import windrow`, the command line and the studio offer."""
