"""Gradient Descent Studio: watch gradient descent, step through it, and export the plots."""
