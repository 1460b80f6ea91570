"""Expression, and the functions that make one."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence, Set
from typing import Any, NoReturn, Protocol

from tammar import _arguments as arguments
from tammar import _core
from tammar._conversion.literals import arrow_type
from tammar._errors import QueryError
from tammar._expressions import base
from tammar._expressions.base import native
from tammar._expressions.filtered import Filtered
from tammar._expressions.nested_methods import ListMethods, StructMethods
from tammar._expressions.string_methods import StringMethods
from tammar._expressions.time_methods import TimeMethods
from tammar._expressions.window_methods import WindowMethods

_Operator = Callable[["Expression", Any], "Expression"]


def _operator(function: str) -> _Operator:
    return lambda left, right: call(function, left, right)


def _reflected(function: str) -> _Operator:
    return lambda right, left: call(function, left, right)


class Expression(WindowMethods["Expression"]):
    """A computation that gives a value for each row, with SQL's semantics. Make one with `col`,
    `lit`, `when` or `stream["name"]`.

    Its operators are `== != < <= > >=`, `+ - * / // % **`, `&`, `|` and `~`. `/` is true division.
    `//` rounds down as in Polars, and gives null for an integer divided by zero.
    Python values stand for literals, strings too. Names and types are checked when a stream takes
    it. An aggregate such as `sum` gives a value for each group in `agg`, and one row in a `select`
    of aggregates alone. Anywhere else each row gets it: see docs/features.md.
    """

    __array_ufunc__ = None  # Makes NumPy's scalars defer to the reflected operators.

    __add__, __radd__ = _operator("+"), _reflected("+")
    __sub__, __rsub__ = _operator("-"), _reflected("-")
    __mul__, __rmul__ = _operator("*"), _reflected("*")
    __truediv__, __rtruediv__ = _operator("/"), _reflected("/")
    __mod__, __rmod__ = _operator("%"), _reflected("%")
    __pow__, __rpow__ = _operator("pow"), _reflected("pow")
    __and__, __rand__ = _operator("and"), _reflected("and")
    __or__, __ror__ = _operator("or"), _reflected("or")
    __lt__, __le__ = _operator("<"), _operator("<=")
    __gt__, __ge__ = _operator(">"), _operator(">=")

    def __eq__(self, other: object) -> Expression:  # type: ignore[override]
        return call("=", self, other)

    def __ne__(self, other: object) -> Expression:  # type: ignore[override]
        return call("<>", self, other)

    def __floordiv__(self, other: Any) -> Expression:
        return _floor_divide(self, lit(other))

    def __rfloordiv__(self, other: Any) -> Expression:
        return _floor_divide(lit(other), self)

    def __neg__(self) -> Expression:
        return call("neg", self)

    def __invert__(self) -> Expression:
        return call("not", self)

    def __abs__(self) -> Expression:
        return call("abs", self)

    def __bool__(self) -> NoReturn:
        raise QueryError(
            "an Expression is neither true nor false; write (a > 1) & (b < 2), | and ~ "
            "instead of 'and', 'or', 'not', 'in' or a chain of comparisons"
        )

    def __deepcopy__(self, memo: object) -> Expression:
        return self

    def __repr__(self) -> str:
        name, sql = self._native.name(), self.sql()
        if name == sql or _core.column(name).sql() == sql:
            return f"Expression({sql})"
        return f"Expression({sql}).alias({name!r})"

    def alias(self, name: str) -> Expression:
        """Names the column that this expression gives."""
        return Expression(self._native.alias(arguments.text(name, "an alias")))

    def cast(self, dtype: Any, *, strict: bool = True) -> Expression:
        """Converts the value to a PyArrow, Polars or Python type, or to a SQL type such as
        "decimal(9, 2)".

        With `strict=False`, a value that does not fit becomes null instead of an error.
        """
        return Expression(_core.cast(self._native, arrow_type(dtype), not strict))

    def is_null(self) -> Expression:
        """Tests whether the value is null. NaN is not null."""
        return call("is_null", self)

    def is_not_null(self) -> Expression:
        """Tests whether the value is not null."""
        return call("is_not_null", self)

    def fill_null(
        self, value: Any = ..., strategy: str | None = None, limit: int | None = None
    ) -> Expression:
        """Replaces null with `value`, or by a `strategy`: forward, backward, min, max, zero or one.

        `limit` is that of `forward_fill` and `backward_fill`.
        """
        if limit is not None and strategy not in ("forward", "backward"):
            raise QueryError("fill_null takes a limit only with the strategy forward or backward")
        if strategy is None and value is not ...:
            return call("coalesce", self, value)
        if strategy is None or (value is not ... and value is not None):
            raise QueryError("fill_null takes either a value or a strategy")
        if strategy == "mean":
            raise QueryError("fill_null has no strategy 'mean'; write x.fill_null(x.mean())")
        # A string constant takes the type of the column, where a number would change that type.
        strategies: dict[str, Callable[[], Expression]] = {
            "forward": lambda: self.forward_fill(limit),
            "backward": lambda: self.backward_fill(limit),
            "min": lambda: self.fill_null(self.min()),
            "max": lambda: self.fill_null(self.max()),
            "zero": lambda: (
                when(_has_type(self, "VARCHAR", "BLOB"))
                .then(self.fill_null(""))
                .otherwise(self.fill_null("0"))
            ),
            "one": lambda: (
                when(_has_type(self, "DURATION", "INTERVAL", "VARCHAR"))
                .then(call("error", "the strategy 'one' needs numbers or booleans"))
                .otherwise(self.fill_null("1"))
            ),
        }
        fill = strategies[arguments.choice(strategy, strategies, "strategy")]
        return self._named_alike(fill()._native)

    def filter(self, *predicates: Expression) -> Filtered[Expression]:
        """Keeps the values of the rows where all predicates are true, for an aggregate to follow,
        as in `col("x").filter(col("y") > 0).mean()`.
        """
        checked = [arguments.instance(it, Expression, "a predicate") for it in predicates]
        if not checked:
            raise QueryError("filter needs a predicate")
        return Filtered(self, all_of(checked)._native)

    def is_in(self, values: Iterable[Any]) -> Expression:
        """Tests whether the value is among `values`, like SQL's IN. An empty list gives false."""
        if isinstance(values, str | bytes) or not isinstance(values, Iterable):
            arguments.reject("the values of is_in", "a list", values)
        if isinstance(values, Set):
            values = sorted(values, key=repr)  # Every process must get the same plan.
        return Expression(self._native.is_in([native(value) for value in values]))

    def is_between(self, lower_bound: Any, upper_bound: Any) -> Expression:
        """Tests whether the value lies between the bounds, which are included."""
        return call("and", call(">=", self, lower_bound), call("<=", self, upper_bound))

    def abs(self) -> Expression:
        """Returns the absolute value."""
        return call("abs", self)

    def round(self, decimals: int = 0) -> Expression:
        """Rounds to `decimals` places. Halves go away from zero."""
        return call("round", self, decimals)

    def floor(self) -> Expression:
        """Rounds down to a whole number."""
        return self._apply("floor")

    def ceil(self) -> Expression:
        """Rounds up to a whole number."""
        return self._apply("ceil")

    def sign(self) -> Expression:
        """Returns -1, 0 or 1 for a negative number, zero or a positive one."""
        return self._apply("sign")

    def sqrt(self) -> Expression:
        """Returns the square root, or NaN for a negative number."""
        return self._apply("sqrt")

    def pow(self, exponent: Any) -> Expression:
        """Raises the value to a power, as `**` does."""
        return self._apply("pow", exponent)

    def exp(self) -> Expression:
        """Returns e to the power of the value."""
        return self._apply("exp")

    def log(self, base: float | None = None) -> Expression:
        """Returns the logarithm to `base`, by default the natural one."""
        natural = self._apply("ln")
        return natural if base is None else natural._apply("/", call("ln", base))

    def log10(self) -> Expression:
        """Returns the logarithm to the base 10."""
        return self._apply("log10")

    def log1p(self) -> Expression:
        """Returns the natural logarithm of 1 plus the value, accurately even near 0."""
        # Adding 1 rounds `value`. The factor value / (more - 1) corrects for that rounding.
        value = self.cast(float)
        more = value + 1
        exact = when(more == 1).then(value).when(more.is_infinite()).then(more.log())
        return self._named_alike(exact.otherwise(more.log() * (value / (more - 1)))._native)

    def sin(self) -> Expression:
        """Returns the sine of an angle in radians."""
        return self._apply("sin")

    def cos(self) -> Expression:
        """Returns the cosine of an angle in radians."""
        return self._apply("cos")

    def tan(self) -> Expression:
        """Returns the tangent of an angle in radians."""
        return self._apply("tan")

    def tanh(self) -> Expression:
        """Returns the hyperbolic tangent."""
        return self._apply("tanh")

    def clip(self, lower_bound: Any = None, upper_bound: Any = None) -> Expression:
        """Replaces a value beyond a bound with that bound. Null and NaN stay as they are."""
        number = call("_nan_to_null", self)
        clipped = when(number < lower_bound).then(lower_bound).when(number > upper_bound)
        return self._named_alike(clipped.then(upper_bound).otherwise(self)._native)

    def is_nan(self) -> Expression:
        """Tests whether the value is NaN. Null gives null."""
        return self._apply("isnan")

    def is_finite(self) -> Expression:
        """Tests whether the value is neither NaN nor infinite."""
        return self._apply("isfinite")

    def is_infinite(self) -> Expression:
        """Tests whether the value is infinite."""
        return self._apply("isinf")

    def fill_nan(self, value: Any) -> Expression:
        """Replaces NaN with `value`."""
        return self._named_alike(when(self.is_nan()).then(value).otherwise(self)._native)

    def _wrap(self, value: _core.Expr) -> Expression:
        return Expression(value)

    def sql(self) -> str:
        """Returns the expression as SQL text."""
        return self._native.sql()

    def required_columns(self) -> set[str]:
        """Returns the names of the columns that the expression reads."""
        return set(self._native.required_columns())

    @property
    def dt(self) -> TimeMethods[Expression]:
        """The methods for dates and times."""
        return TimeMethods(self)

    @property
    def list(self) -> ListMethods[Expression]:
        """The methods for lists."""
        return ListMethods(self)

    @property
    def struct(self) -> StructMethods[Expression]:
        """The methods for structs."""
        return StructMethods(self)

    @property
    def str(self) -> StringMethods[Expression]:
        """The methods for text."""
        return StringMethods(self)


class When:
    """A condition from `when`, which needs a call of `then` to give it a value."""

    def __init__(self, _branches: Sequence[Any]) -> None:
        self._branches = _branches

    def then(self, value: Any) -> Then:
        """Gives the value for the rows where this condition is the first that holds."""
        return Then([*self._branches, value])


class Then(Expression):
    """The result of `then`. It is an Expression that is null where no condition holds."""

    def __init__(self, _branches: Sequence[Any]) -> None:
        super().__init__(call("case", *_branches, None)._native)
        self._branches = _branches

    def when(self, condition: Expression) -> When:
        """Adds a further condition."""
        return When([*self._branches, condition])

    def otherwise(self, value: Any) -> Expression:
        """Gives the value for the rows where no condition holds."""
        return call("case", *self._branches, value)


class SqlglotTree(Protocol):
    """An expression that SQLGlot has parsed, which Quokka's programs give as a predicate."""

    def sql(self, dialect: str, **options: Any) -> str: ...


Predicate = Expression | str | SqlglotTree | bool | None


def col(name: str) -> Expression:
    """Refers to the column of this name."""
    return Expression(_core.column(arguments.text(name, "a column's name")))


def lit(value: Any) -> Expression:
    """Makes an Expression from a constant."""
    return Expression(native(value))


def when(condition: Expression) -> When:
    """Chooses a value by conditions, as SQL's CASE does.

    Write `when(a).then(x).when(b).then(y).otherwise(z)`. A string there is a constant, not a
    column's name.
    """
    return When([condition])


def struct(*fields: str | Expression, **named: Any) -> Expression:
    """Packs columns and Expressions into a struct, which gets the name of the first."""
    values = [col(it) if isinstance(it, str) else it for it in fields]
    pairs = [(native(it).name(), it) for it in values] + list(named.items())
    if not pairs:
        raise QueryError("a struct needs at least one field")
    return call("struct_pack", *(item for pair in pairs for item in pair)).alias(pairs[0][0])


def call(function: str, *values: Any) -> Expression:
    return Expression(base.call(function, *values))


def all_of(conditions: Sequence[Expression]) -> Expression:
    """Joins conditions with AND, in a balanced tree so that many of them do not nest deeply."""
    if len(conditions) <= 1:
        return conditions[0] if conditions else lit(True)
    middle = len(conditions) // 2
    return all_of(conditions[:middle]) & all_of(conditions[middle:])


def _has_type(value: Expression, *names: str) -> Expression:
    """Tests the SQL type of `value`, which is not known until a stream takes the expression."""
    return call("typeof", value).is_in(names)


def _floor_divide(dividend: Expression, divisor: Expression) -> Expression:
    """Builds Polars' `//` from SQL's, which truncates integers, does not round other numbers, and
    fails on zero. Every branch has the type of SQL's quotient, so integers stay integers.
    """
    nonzero = call("nullif", divisor, 0)
    remainder = dividend % nonzero
    # Decimals are divided as doubles, so their whole quotient may need rounding.
    truncated = call("//", dividend - remainder, nonzero).round()
    is_too_high = (remainder != 0) & ((remainder < 0) != (nonzero < 0))
    exact = when(is_too_high).then(truncated - 1).otherwise(truncated)

    quotient = call("//", dividend, nonzero)
    whole = call("trunc", quotient)  # SQL's floor would turn an integer into a double.
    floored = when(whole > quotient).then(whole - 1).otherwise(whole)
    # These strings take the type of the quotient, and are only read if that is a float.
    infinity = when(lit(1.0) / divisor > 0).then("inf").when(divisor == 0).then("-inf")
    by_zero = dividend * infinity.otherwise(quotient)
    inexact = when(divisor == 0).then(by_zero).otherwise(floored)
    result = when(_has_type(remainder, "FLOAT", "DOUBLE")).then(inexact).otherwise(exact)
    return result.alias(call("//", dividend, divisor)._native.name())


def condition(
    predicate: object, columns: Sequence[str] | None, context: _core.Context | None = None
) -> _core.Expr:
    """Returns the engine's form of a Predicate, or of a PyArrow expression.

    `columns` is None where the input's names are not known yet.
    """
    if isinstance(predicate, getattr(sys.modules.get("pyarrow.compute"), "Expression", ())):
        return _from_arrow(predicate)
    if type(predicate).__module__.startswith("sqlglot."):
        predicate = _duckdb_text(predicate)
    if isinstance(predicate, str):
        names = _core.snippet_names(columns, context)
        return _core.sql_expression(arguments.text(predicate, "a predicate"), names)
    if not isinstance(predicate, Expression | bool | None):
        arguments.reject("a predicate", "a Tammar Expression or SQL text", predicate)
    return native(True if predicate is None else predicate)


def _duckdb_text(tree: Any) -> str:
    from sqlglot.errors import ErrorLevel, UnsupportedError

    try:
        return str(tree.sql(dialect="duckdb", unsupported_level=ErrorLevel.RAISE))
    except UnsupportedError as error:
        raise QueryError(f"the expression is not supported: {error}") from None


def _from_arrow(expression: Any) -> _core.Expr:
    """Converts the bytes that the expression pickles to, as PyArrow shows its tree only there."""
    try:
        _, (serialized,) = expression.__reduce__()
    except NotImplementedError as error:
        raise QueryError(f"the PyArrow expression is not supported: {error}") from error
    return _core.arrow_expression(serialized.to_pybytes())
