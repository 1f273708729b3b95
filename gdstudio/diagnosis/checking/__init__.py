"""The parts of checking a user's own history against a run."""
