"""The public functions. Each checks its arguments, gets a plan, and launches it."""
