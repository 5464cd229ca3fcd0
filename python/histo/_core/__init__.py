"""Requests, and how any framework runs them. Nothing here imports a framework."""
