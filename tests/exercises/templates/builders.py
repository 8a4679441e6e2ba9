from pathlib import Path

import exactstat
from exactstat.api.templates import instantiate_template, load_template

EXAMPLES = Path(exactstat.__file__).parent / "examples"
ONE_WAY_HEADER = "data: chemtech.csv\ncommand: anova\nformula: units ~ method"
LINE_HEADER = "data: sales.csv\ncommand: regress\nformula: sales ~ population"
MULTIPLE_HEADER = "data: butler.csv\ncommand: regress\nformula: hours ~ miles + deliveries"


def write_template(directory, header, body):
    for path in EXAMPLES.glob("*.csv"):
        (directory / path.name).write_bytes(path.read_bytes())
    (directory / "sheet.md").write_text(f"---\n{header}\n---\n{body}", encoding="utf-8")
    return directory / "sheet.md"


def format_part(attributes, text="Find it."):
    return f"::: {{.part {attributes}}}\n{text}\n:::\n"


def instantiate_parts(directory, header, *attributes):
    path = write_template(directory, header, "".join(map(format_part, attributes)))
    return instantiate_template(load_template(path), seed=1)[0].parts
