"""The steps of a flow: `<group>/<name>.py` declares the step `<name>`. See `base` for how."""
