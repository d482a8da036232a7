"""Write a space in word2vec's format, compressed if FILE ends in .gz, .bz2, .xz or .zst."""

from embsim.options import FileOptions, OutputOptions, SpaceOptions


class ExportFlags(FileOptions, OutputOptions, total=False):
    pass


class ExportOptions(SpaceOptions, OutputOptions, total=False):
    """The function takes a space's options too, so that one dict of them serves every call."""
