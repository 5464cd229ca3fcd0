"""`accelerate` for JAX: it cuts the histograms out of what XLA is to compile."""
