"""Translate words through a saved mapping, between the spaces that it was fitted on."""

from embsim.options import FileOptions, TranslationOptions


class TranslateOptions(TranslationOptions, FileOptions, total=False):
    pass
