"""PyTorch: its tensors, custom ops, derivatives and distributed arrays."""
