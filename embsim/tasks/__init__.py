"""A folder for each command.

`__init__.py` says what the command does and declares its options. `run.py` has the Python function, its result and
the `command`. The view says how the result reads, and has a file of its own if it is long.
"""
