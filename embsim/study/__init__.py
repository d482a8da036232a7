"""Studies: a file of corpora and comparisons that runs each night, with a cache, a history and alerts.

A study calls the tasks, and computes no figure of its own.
"""

COMMANDS = {
    "run": "Run a study: build what the cache lacks, score its pairs, keep the history and raise alerts.",
    "prune": "Remove cache entries that no run has used for some days. History and results stay.",
    "outcome": "Print how the run with this EMBSIM_RUN ended, and exit as it did.",
}
