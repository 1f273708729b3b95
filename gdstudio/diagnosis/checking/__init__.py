"""The parts of checking a user's own history against a run.

`printouts` opens the file, `records` reads its columns, and `alignments` lists the ways to line its
rows up with steps. `trials` guesses at the user's loop, `matching` measures one guess under one
alignment, and `search` looks for the pair that reproduces the file.
"""
