"""JAX: its arrays, custom calls, transformations and shards."""
