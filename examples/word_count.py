"""Counts the words of a text file, with a Python function inside a DataStream."""

import tempfile
from pathlib import Path

import polars as pl

import tammar

PROSE = """\
The tammar is a small wallaby. It hides in the scrub by day, and it feeds in the open by night.

"Is it fast?" the visitor asked.
"It is," said the ranger, "and it never stops to wait for the rest of the mob."
"""


def words_of(lines: pl.DataFrame) -> pl.DataFrame:
    """Gets any number of lines at a time, and may return any number of rows."""
    words = pl.col("line").str.to_lowercase().str.extract_all(r"[\w']+")
    return lines.select(word=words.explode()).drop_nulls()


with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "prose.txt")
    path.write_text(PROSE)
    # With a separator that prose lacks, and no quoting, each line is one field.
    lines = tammar.Context().read_csv(path, ["line"], has_header=False, sep="\x1f", quote=None)
    result = (
        lines.transform(words_of, new_schema=["word"], required_columns=["line"])
        .groupby("word")
        .agg({"*": "count"})
        .sort(["count", "word"], descending=[True, False])
        .collect()
    )

print(result)
