"""Everyday work: a web shop's log, H2O's kinds of groupings and joins, and files of each format."""
