"""The drawing of a task graph."""

import pathlib

from tammar import _arguments as arguments
from tammar._errors import FileError


class Picture:
    """A drawing of a task graph's actors, channels and edges, from `explain("graph")`.

    A notebook shows it.
    """

    def __init__(self, _svg: str) -> None:
        self._svg = _svg

    @property
    def svg(self) -> str:
        """The picture as SVG text."""
        return self._svg

    def save(self, path: arguments.Path) -> None:
        """Writes the picture to an SVG file."""
        target = pathlib.Path(path)
        if target.suffix.lower() != ".svg":
            arguments.reject("a picture's path", "one that ends in .svg", str(target))
        try:
            target.write_text(self.svg, encoding="utf-8")
        except OSError as error:
            raise FileError(f"cannot write '{target}': {error.strerror}") from None

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return "<Picture of a task graph: show it in a notebook, or save('graph.svg')>"
