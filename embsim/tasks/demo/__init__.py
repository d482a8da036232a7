"""Compare real text that is already on this machine, and explain the result. --out keeps the text too."""
