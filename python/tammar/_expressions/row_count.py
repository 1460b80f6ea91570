"""`tammar.len`. It has a module of its own, in which it can hide Python's `len` without harm."""

from tammar._expressions.expression import Expression
from tammar._expressions.window_calls import aggregate


def len() -> Expression:
    """Counts the rows, as a column named `len`. `from tammar import *` does not import it."""
    return Expression(aggregate("count")).alias("len")
