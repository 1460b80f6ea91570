"""Builds Substrait plans as JSON, which DataFusion's Protocol Buffers code then encodes."""

import io
import json
from collections import defaultdict

from datafusion.substrait import Plan

STANDARD = "extension:io.substrait:functions_arithmetic"
BOOL, I8, I32, I64, FP64, TEXT = ({n: {}} for n in ["bool", "i8", "i32", "i64", "fp64", "string"])


def column(index, steps_out=0):
    root = {"outerReference": {"stepsOut": steps_out}} if steps_out else {"rootReference": {}}
    return {"selection": {"directReference": {"structField": {"field": index}}, **root}}


def number(value, kind="i64"):
    return {"literal": {kind: value}}


def text(value):
    return {"literal": {"string": value}}


def function(name, *arguments, output=None, options=None, **more):
    """A text among the arguments is an enum. `encoded` replaces the name by an anchor."""
    return {
        "functionReference": name,
        "arguments": [{"enum" if isinstance(it, str) else "value": it} for it in arguments],
        "options": [{"name": k, "preference": v.split()} for k, v in (options or {}).items()],
        **({"outputType": output} if output else {}),
        **more,
    }


def call(name, *arguments, **more):
    return {"scalarFunction": function(name, *arguments, **more)}


def measure(name, *arguments, **more):
    return {"measure": function(name, *arguments, **more)}


def read(table, source=None, **columns):
    schema = {"names": list(columns), "struct": {"types": list(columns.values())}}
    return {"read": {"baseSchema": schema, **(source or {"namedTable": {"names": [table]}})}}


def values(rows, **columns):
    return read(None, {"virtualTable": {"expressions": [{"fields": it} for it in rows]}}, **columns)


def changed(relation, **fields):
    ((kind, body),) = relation.items()
    return {kind: {**body, **fields}}


def emitting(relation, *positions):
    return changed(relation, common={"emit": {"outputMapping": positions}})


def project(rows, *expressions):
    return {"project": {"input": rows, "expressions": expressions}}


def where(rows, condition):
    return {"filter": {"input": rows, "condition": condition}}


def total(rows, *measures):
    return {"aggregate": {"input": rows, "measures": measures}}


def order(expression, direction="ASC_NULLS_LAST"):
    return {"expr": expression, "direction": f"SORT_DIRECTION_{direction}"}


def sort(rows, *keys):
    return {"sort": {"input": rows, "sorts": keys}}


def encoded(relation, names=(), extension=STANDARD, others=(), **more):
    """`others` come before the root, for references. Types have the anchors of their widths."""
    anchors = {}

    def anchored(message):
        if name := message.get("functionReference"):
            message["functionReference"] = anchors.setdefault(name, len(anchors) + 1)
        return message

    relations = [*({"rel": it} for it in others), {"root": {"input": relation, "names": names}}]
    relations = json.loads(json.dumps(relations), object_hook=anchored)
    declared = [
        *(
            {"extensionFunction": {"functionAnchor": n, "name": name}}
            for name, n in anchors.items()
        ),
        *({"extensionType": {"typeAnchor": n, "name": f"u{n}"}} for n in (8, 16, 32, 64)),
    ]
    message = {"extensions": declared, "relations": relations, **more}
    location = field(1 if "/" in extension else 8, field(2, extension.encode()))
    return location + Plan.from_json(json.dumps(message)).encode()


# The functions below write the wire format, for messages older or newer than DataFusion's.


def _varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def field(tag, value):
    if isinstance(value, int):
        return _varint(tag << 3) + _varint(value)
    return _varint(tag << 3 | 2) + _varint(len(value)) + value


def wire_of(relation):
    """Returns the wire format of a relation that calls no function."""
    plan = Plan.from_json(json.dumps({"relations": [{"rel": relation}]})).encode()
    return fields_of(fields_of(plan)[3][0])[1][0]


def wire_plan(relation):
    return field(3, field(1, relation))


def fields_of(message):
    """Returns a message's fields by their numbers. All must be length-delimited."""
    stream, found = io.BytesIO(message), defaultdict(list)

    def varint():
        (byte,) = stream.read(1)
        return byte if byte < 128 else byte - 128 + (varint() << 7)

    while stream.tell() < len(message):
        tag = varint() >> 3
        found[tag].append(stream.read(varint()))
    return found
