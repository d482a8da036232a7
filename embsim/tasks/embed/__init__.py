"""Build a space from a corpus (a file, folder or glob) and save it."""

from embsim.options import RunOptions, SpaceOptions


class EmbedOptions(SpaceOptions, RunOptions, total=False):
    pass
