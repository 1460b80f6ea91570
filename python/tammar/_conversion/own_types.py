"""The Arrow extension types that stand for HUGEINT and ENUM where Python holds a declared type.

Results never come in these types. They have the ordinary ones that docs/types.md lists.
"""

import pyarrow as pa

HUGEINT = pa.opaque(pa.binary(16), "hugeint", "DuckDB")


class EnumType(pa.ExtensionType):  # type: ignore[misc]
    """An ENUM, whose categories are kept as the engine wrote them (src/core/categories.cc).

    The engine has its own copy of Arrow, so PyArrow does not know the engine's extension types.
    Without this one, it would take an ENUM for the integers that are its codes.
    """

    def __init__(self, categories: bytes = b"") -> None:
        self._categories = categories
        super().__init__(pa.int32(), "tammar.enum")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, EnumType) and other._categories == self._categories

    def __hash__(self) -> int:
        return hash(self._categories)

    def __arrow_ext_serialize__(self) -> bytes:
        return self._categories

    @classmethod
    def __arrow_ext_deserialize__(cls, storage: pa.DataType, categories: bytes) -> "EnumType":
        return cls(categories)


pa.register_extension_type(EnumType())
