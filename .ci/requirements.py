"""Prints one list of pyproject.toml as a requirements file: requirements.py TABLE KEY."""

import sys
import tomllib

table, key = sys.argv[1:]
with open("pyproject.toml", "rb") as project:
    print(*tomllib.load(project)[table][key], sep="\n")
