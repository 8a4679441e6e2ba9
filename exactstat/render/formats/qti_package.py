"""What both versions of QTI share: XML elements, XHTML content and the content package."""

import hashlib
import io
import zipfile
from collections.abc import Mapping, Sequence
from fractions import Fraction
from html import escape
from xml.etree.ElementTree import Element, tostring

from exactstat.render.characters import escape_controls
from exactstat.render.document import Block
from exactstat.render.formats.html import HtmlWriter
from exactstat.render.formats.quiz import QuizQuestion
from exactstat.render.images import drop_undrawable_figures
from exactstat.render.math import Math
from exactstat.render.math_writers.mathml import write_mathml

MATHML_NAMESPACE = "http://www.w3.org/1998/Math/MathML"
PACKAGE_NAMESPACE = "http://www.imsglobal.org/xsd/imscp_v1p1"


def make_element(tag: str, /, *children: Element | str, **attributes: str) -> Element:
    """Build an element whose `children` are elements, or one text."""
    element = Element(tag, {name: escape_controls(value) for name, value in attributes.items()})
    for child in children:
        if isinstance(child, str):
            element.text = child
        else:
            element.append(child)
    return element


def write_math(node: Math, is_display: bool) -> str:
    return write_mathml(node, is_display).replace("<math", f'<math xmlns="{MATHML_NAMESPACE}"', 1)


def write_xhtml(blocks: Sequence[Block], writer: HtmlWriter | None = None) -> str:
    """Write `blocks` as well-formed XHTML. An importer drops a stylesheet, so there is none."""
    content = (writer or HtmlWriter(write_math, escape)).format_blocks(drop_undrawable_figures(blocks))
    return f"<div>{content.replace('<wbr>', '')}</div>"


def format_marks(marks: Fraction) -> str:
    return f"{float(marks):.10g}"


def derive_identifier(questions: Sequence[QuizQuestion]) -> str:
    """Return an identifier of the visible text. An importer overwrites a quiz that has the same one."""
    content = repr([(question.name, question.blocks) for question in questions])
    return "exactstat_" + hashlib.sha256(content.encode(errors="backslashreplace")).hexdigest()[:16]


def make_resource(identifier: str, resource_type: str, *dependencies: str) -> Element:
    """Build the manifest's entry for the file `identifier`.xml."""
    return make_element(
        "resource",
        make_element("file", href=f"{identifier}.xml"),
        *(make_element("dependency", identifierref=name) for name in dependencies),
        identifier=identifier,
        type=resource_type,
        href=f"{identifier}.xml",
    )


def write_package(
    identifier: str, schema: str, resources: Sequence[Element], files: Mapping[str, Element]
) -> bytes:
    """Return a zip archive of `files`, by identifier, and their manifest. Equal input gives equal bytes."""
    manifest = make_element(
        "manifest",
        make_element("metadata", make_element("schema", schema), make_element("schemaversion", "1.0.0")),
        make_element("organizations"),
        make_element("resources", *resources),
        xmlns=PACKAGE_NAMESPACE,
        identifier=f"{identifier}_manifest",
    )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, root in {"imsmanifest": manifest, **files}.items():
            entry = zipfile.ZipInfo(f"{name}.xml")
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, tostring(root, "UTF-8", xml_declaration=True), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
