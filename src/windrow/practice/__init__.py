"""A small site to practise on, served on loopback. All its data is invented."""

from windrow.practice.server import DEFAULT_PORT, practice_site

__all__ = ["DEFAULT_PORT", "practice_site"]
