"""Names of tables and views, and sources that are files."""

import os
import re
from dataclasses import dataclass
from typing import Any, Self

from dbt.adapters.base import BaseRelation
from dbt.adapters.contracts.relation import ComponentName

from tammar._conversion.quoting import quote

_IS_SQL = re.compile(r"\s*(['(]|\w+\s*\(.*\)\s*$)", re.DOTALL)


@dataclass(frozen=True, eq=False, repr=False)
class TammarRelation(BaseRelation):
    require_alias: bool = False
    files: str | None = None
    """What stands in FROM for a source that is no table."""

    @classmethod
    def create_from(cls, quoting: Any, relation_config: Any, **options: Any) -> Self:
        if getattr(relation_config, "resource_type", None) == "source":
            options["files"] = _files_of(relation_config)
        relation: Self = super().create_from(quoting, relation_config, **options)
        return relation

    def render(self) -> str:
        return self.files or super().render()

    def _is_exactish_match(self, field: ComponentName, value: str) -> bool:
        """Names match in any letter case, with or without quotes."""
        return bool(self.path.get_lowered_part(field) == value.lower())


def _files_of(source: Any) -> str | None:
    meta = source.source_meta | source.meta | source.config.get("meta", {})
    location = (source.external and source.external.location) or meta.get("external_location")
    if not location:
        return None
    # A reader's arguments can hold other braces.
    text = re.sub(r"\{(name|identifier|schema)\}", lambda it: getattr(source, it[1]), location)
    if _IS_SQL.match(text):
        return text
    # A view on the files must work from other folders too.
    path = text if "://" in text else os.path.abspath(os.path.expanduser(text))
    return quote(path, "'")
