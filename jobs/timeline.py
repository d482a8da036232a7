"""spark-submit entry point; takes the arguments of `embsim timeline`."""

import os
import sys

if __name__ == "__main__":
    # This folder holds a select.py, which would hide Python's own module of that name.
    sys.path[:] = [each for each in sys.path if os.path.realpath(each) != os.path.dirname(os.path.realpath(__file__))]
    from embsim.cli import job

    job("timeline")
