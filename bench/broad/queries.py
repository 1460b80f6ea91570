"""The queries of queries.sql, by name."""

import re
from pathlib import Path

_SUMS = ", ".join(f"sum(bytes + {n}) as s{n}" for n in range(60))
_CASES = ", ".join(
    f"sum(case when status = {status} and is_mobile = {mobile} then bytes else 0 end)"
    f" as {'mobile' if mobile else 'desktop'}_{status}"
    for status in (200, 302, 304, 404, 500, 503)
    for mobile in (True, False)
)
_TEXT = Path(__file__).with_suffix(".sql").read_text()

QUERIES = {
    name: sql.replace("$sums", _SUMS).replace("$cases", _CASES)
    for name, sql in re.findall(r"(?ms)^-- name: (.+?)\n(.+?);$", _TEXT)
}
