"""What can be said about a problem and its runs: the optimum, limits, verdicts, landscapes."""
