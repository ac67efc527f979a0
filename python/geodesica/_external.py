"""Pickles of formats 1 and 2 name this class. Only its attributes are read."""

from types import SimpleNamespace as ExternalSpace

__all__ = ["ExternalSpace"]
