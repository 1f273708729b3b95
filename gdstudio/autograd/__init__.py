"""Reverse-mode automatic differentiation. Every gradient in the product comes from here.

Read `operations` for the calculus, `backward` for the chain rule, `tensor` for the interface,
and `replay` for how a traced step is made fast.
"""

from gdstudio.autograd.replay import Replay
from gdstudio.autograd.tensor import Tensor, gradients, hessian, maximum, minimum, stack, where

__all__ = ["Replay", "Tensor", "gradients", "hessian", "maximum", "minimum", "stack", "where"]
