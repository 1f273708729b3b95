"""Tables of numbers: reading them, choosing their columns and scaling them."""
