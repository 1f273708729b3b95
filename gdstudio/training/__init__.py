"""The training loop: forward, zero the gradients, backward, step."""
