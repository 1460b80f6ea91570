"""Translates SQL into the engine's expressions and plans."""
