"""Why a run went wrong, what repairs it, and whether a user's own numbers agree with it."""
