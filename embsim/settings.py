"""The settings that a corpus is read and embedded with."""

from embsim.options import VECTOR_FORMATS, ReadSettings, Settings

__all__ = ["VECTOR_FORMATS", "ReadSettings", "Settings"]
