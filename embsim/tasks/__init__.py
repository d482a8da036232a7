"""A folder for each command.

`__init__.py` says what the command does and declares its options. `run.py` has the Python function, its result and
the `command`. `view.py` says how the result reads. `embsim.tasks.count` in docs/architecture.md is a whole example.
"""
