"""The settings in a dbt profile."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any

from dbt.adapters.contracts.connection import Credentials
from dbt_common.dataclass_schema import dbtClassMixin
from dbt_common.exceptions import DbtRuntimeError

from tammar._secrets import hide


@dataclass
class Warehouse(dbtClassMixin):
    """The arguments of an ATTACH."""

    database: str
    path: str
    format: str = "delta"
    options: dict[str, Any] = field(default_factory=dict)


@dataclass
class TammarCredentials(Credentials):
    database: str = "lake"
    schema: str = "main"
    path: str = ""
    format: str = "delta"
    options: dict[str, Any] = field(default_factory=dict)
    attach: list[Warehouse] = field(default_factory=list)
    workers: int | None = None
    ray: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def validate(cls, data: dict[str, Any]) -> None:
        """Also refuses unknown keys, since a misspelled one could build in the wrong place."""
        super().validate(data)
        known = sorted(it.name for it in fields(cls) if it.init)
        unknown = data.keys() - known
        if unknown:
            raise DbtRuntimeError(
                f"the profile has no key '{min(unknown)}'; it takes {', '.join(known)}"
            )
        if not data.get("path"):
            raise DbtRuntimeError("the profile needs `path`: the warehouse's folder or catalog")
        if data.get("workers") and data.get("ray"):
            raise DbtRuntimeError("the profile takes `workers` or `ray`, but not both")

    @property
    def type(self) -> str:
        return "tammar"

    @property
    def unique_field(self) -> str:
        return hide(self.path)

    @property
    def warehouses(self) -> list[Warehouse]:
        return [Warehouse(self.database, self.path, self.format, self.options), *self.attach]

    def connection_info(self, *, with_aliases: bool = False) -> Iterator[tuple[str, Any]]:
        """Yields what `dbt debug` prints and `target` holds, without any password."""
        for key, value in super().connection_info(with_aliases=with_aliases):
            yield key, hide(value) if key == "path" else value

    def _connection_keys(self) -> tuple[str, ...]:
        return "database", "schema", "path", "format", "workers", "ray"
