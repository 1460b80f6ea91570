"""Columns, with their types as DESCRIBE spells them."""

import re
from dataclasses import dataclass
from typing import Self

from dbt.adapters.base import Column

_DECIMAL = re.compile(r"DECIMAL\((\d+),(\d+)\)")
_INTEGER = re.compile(r"u?(tiny|small|big|huge)int|uinteger", re.IGNORECASE)


@dataclass
class TammarColumn(Column):
    @classmethod
    def described(cls, name: str, data_type: str) -> Self:
        if decimal := _DECIMAL.fullmatch(data_type):
            return cls(name, "DECIMAL", None, int(decimal[1]), int(decimal[2]))
        return cls(name, data_type)

    @classmethod
    def string_type(cls, size: int) -> str:
        """Ignores `size`, since text has no greatest length."""
        return "VARCHAR"

    def is_integer(self) -> bool:
        return bool(super().is_integer() or _INTEGER.fullmatch(self.dtype))
