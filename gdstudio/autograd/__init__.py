"""Reverse-mode automatic differentiation. Every gradient in the product comes from here.

Read in this order:

- `operations`: the calculus, one rule for each input of each operation.
- `backward`: the chain rule.
- `tensor` and `derivatives`: the interface, with `slips` for what it refuses.
- `replay`, `program` and `source`: how a traced step is made fast. They add no calculus.
- `recycling` and `runs`: the same for thousands of runs at once.
"""

from gdstudio.autograd.derivatives import gradients, hessian
from gdstudio.autograd.replay import Replay
from gdstudio.autograd.tensor import Tensor, maximum, minimum, stack, where

__all__ = ["Replay", "Tensor", "gradients", "hessian", "maximum", "minimum", "stack", "where"]
