"""The experiment as a value, the study computed from it, and saving it."""
