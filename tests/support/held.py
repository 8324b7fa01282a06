"""Holding a file as a virus scanner does. For Windows only."""

import threading


def hold_briefly(file):
    """Nobody else may read, rename or delete it for the next half second."""
    import _winapi

    handle = _winapi.CreateFile(str(file), _winapi.GENERIC_READ, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
    threading.Timer(0.5, _winapi.CloseHandle, [handle]).start()
