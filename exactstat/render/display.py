"""Display an object as its document: as text in a terminal, and as rich output in Jupyter and Quarto."""

from importlib import import_module

lazy from exactstat.render.document import Document
lazy from exactstat.render.formats import html
lazy from exactstat.render.formats.jupyter import build_outputs


class Displayable:
    def _build_display(self) -> Document:
        """Return the document that represents this object."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._build_display().render("text").rstrip("\n")

    def _repr_html_(self) -> str:
        """Return the HTML for a notebook that is not built on IPython."""
        return html.write_document(self._build_display(), fragment=True)

    def _ipython_display_(self) -> None:
        for output in build_outputs(self._build_display()):
            import_module("IPython.display").display(output.data, metadata=output.metadata, raw=True)
