"""Runs PyTorch's own ops with histo, in programs that do not call histo."""
