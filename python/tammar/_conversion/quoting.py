"""Quotes names and text for SQL, so that they can never become part of its syntax."""


def quote(text: str, delimiter: str) -> str:
    return delimiter + text.replace(delimiter, delimiter * 2) + delimiter


def quote_name(name: str) -> str:
    return quote(name, '"')
