"""Translate words through a saved mapping, between the spaces that it was fitted on."""

from embsim.mapping.options import TranslationOptions
from embsim.options import FileOptions


class TranslateOptions(TranslationOptions, FileOptions, total=False):
    pass
