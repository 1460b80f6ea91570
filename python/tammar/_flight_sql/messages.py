"""The Protocol Buffers messages of Flight SQL, with just the fields that the server uses.

The protobuf library encodes and decodes them. Only their declarations are ours, because PyArrow has
neither Flight SQL's classes nor its .proto file. Generating the classes would add protoc to the
build, and tie Tammar to the versions of protobuf that accept that code. The numbers are those of
Arrow's FlightSql.proto and Flight.proto, and the tests check them against ADBC's driver.
"""

from typing import Any

from google.protobuf import any_pb2, descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from tammar._flight_sql.statuses import CallError

Message = Any

_PACKAGE = "arrow.flight.protocol.sql"

# A field is its number, its name and its type, which ends in [] if it is repeated. An enum is an
# int32 on the wire, and a map is a list of entries.
_QUERY = "1 query string"
_HANDLE = "1 handle bytes"
_FIELDS = {
    "CommandStatementQuery": _QUERY,
    "CommandStatementUpdate": _QUERY,
    "TicketStatementQuery": _HANDLE,
    "DoPutUpdateResult": "1 record_count int64",
    "ActionCreatePreparedStatementRequest": _QUERY,
    "ActionCreatePreparedStatementResult": (
        f"{_HANDLE}, 2 dataset_schema bytes, 3 parameter_schema bytes, 4 is_update bool"
    ),
    "ActionClosePreparedStatementRequest": _HANDLE,
    "CommandPreparedStatementQuery": _HANDLE,
    "CommandPreparedStatementUpdate": _HANDLE,
    "DoPutPreparedStatementResult": _HANDLE,
    "CommandStatementIngest": (
        "1 definition TableDefinitionOptions, 2 table string, 3 schema string, 4 catalog string, "
        "5 temporary bool"
    ),
    "TableDefinitionOptions": "1 if_not_exist int32, 2 if_exists int32",
    "CommandGetSqlInfo": "1 info uint32[]",
    "CommandGetXdbcTypeInfo": "1 data_type int32",
    "CommandGetCatalogs": "",
    "CommandGetDbSchemas": "1 catalog string, 2 schema_pattern string",
    "CommandGetTables": (
        "1 catalog string, 2 schema_pattern string, 3 table_pattern string, "
        "4 table_types string[], 5 include_schema bool"
    ),
    "CommandGetTableTypes": "",
    "CommandGetPrimaryKeys": "",
    "CommandGetExportedKeys": "",
    "CommandGetImportedKeys": "",
    "CommandGetCrossReference": "",
    "ActionCancelQueryRequest": "1 info FlightInfo",
    "ActionCancelQueryResult": "1 result int32",
    # The rest are Flight's own. They travel without their names.
    "CancelFlightInfoRequest": "1 info FlightInfo",
    "CancelFlightInfoResult": "1 status int32",
    "FlightInfo": "3 endpoints FlightEndpoint[]",
    "FlightEndpoint": "1 ticket Ticket",
    "Ticket": "1 ticket bytes",
    "CloseSessionResult": "1 status int32",
    "GetSessionOptionsResult": "1 options SessionOption[]",
    "SetSessionOptionsRequest": "1 options SessionOption[]",
    "SessionOption": "1 key string, 2 value SessionOptionValue",
    "SessionOptionValue": "1 text string",
    "SetSessionOptionsResult": "1 errors SessionOptionError[]",
    "SessionOptionError": "1 key string, 2 value SessionOptionErrorValue",
    "SessionOptionErrorValue": "1 code int32",
}


def _classes() -> dict[str, Any]:
    # In proto2 each field tells whether it is present. The bytes are the same as proto3's.
    file = descriptor_pb2.FileDescriptorProto(name="flight_sql", package=_PACKAGE, syntax="proto2")
    for name, fields in _FIELDS.items():
        message = file.message_type.add(name=name)
        for number, field_name, kind in (it.split() for it in fields.split(",") if it):
            field = message.field.add(number=int(number), name=field_name)
            field.label = field.LABEL_REPEATED if kind.endswith("[]") else field.LABEL_OPTIONAL
            element = kind.removesuffix("[]")
            if element in _FIELDS:
                field.type, field.type_name = field.TYPE_MESSAGE, f".{_PACKAGE}.{element}"
            else:
                field.type = getattr(field, f"TYPE_{element.upper()}")
    found = message_factory.GetMessages([file], descriptor_pool.DescriptorPool())
    return {name: found[f"{_PACKAGE}.{name}"] for name in _FIELDS}


_CLASSES = _classes()


def name_of(message: Message) -> str:
    return str(message.DESCRIPTOR.name)


def encode(name: str, /, **fields: Any) -> bytes:
    return bytes(_CLASSES[name](**fields).SerializeToString())


def decode(name: str, data: bytes) -> Message:
    try:
        return _CLASSES[name].FromString(data)
    except DecodeError:
        raise CallError("INVALID_ARGUMENT", f"the call holds no valid {name}") from None


def pack(name: str, /, **fields: Any) -> bytes:
    """Encodes the message inside an Any, which names its type."""
    packed = any_pb2.Any()
    packed.Pack(_CLASSES[name](**fields))
    return bytes(packed.SerializeToString())


def unpack(data: bytes, expected: str | None = None) -> Message:
    try:
        packed = any_pb2.Any.FromString(data)
    except DecodeError:
        packed = any_pb2.Any()
    package, _, name = packed.TypeName().rpartition(".")
    if package != _PACKAGE or expected not in (None, name):
        raise CallError("INVALID_ARGUMENT", f"the call holds no {expected or 'Flight SQL command'}")
    if name not in _CLASSES:
        raise CallError("UNIMPLEMENTED", f"the server does not take a {name}")
    return decode(name, packed.value)
