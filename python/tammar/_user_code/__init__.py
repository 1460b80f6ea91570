"""Adapts users' functions, executors and aggregates, so that the engine can call them."""
