"""Inside this step: a debugger for the training loop."""
