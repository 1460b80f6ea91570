"""Runs scripts and prints their results, for `tammar sql` and `tammar shell`. See docs/shell.md."""
