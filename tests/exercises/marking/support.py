from pathlib import Path

import exactstat as es

EXAMPLES = Path(es.__file__).parent / "examples"

# SSTR 520 on 2 df, SSE 340 on 12 df, F = 156/17 and p = 0.003818.
ONE_WAY = "data: chemtech.csv\ncommand: anova\nformula: units ~ method"
# The line is 60 + 5x, with Sxx 568 and SSE 1530 on 8 df.
LINE = "data: sales.csv\ncommand: regress\nformula: sales ~ population"


def write_template(directory, header, *part_attributes):
    for name in ("chemtech.csv", "sales.csv"):
        (directory / name).write_bytes((EXAMPLES / name).read_bytes())
    parts = "".join(f"::: {{.part {attributes}}}\nAnswer.\n:::\n\n" for attributes in part_attributes)
    path = directory / "assignment.md"
    path.write_text(f"---\n{header}\n---\n\n{parts}", "utf-8")
    return path


def mark_answers(directory, header, answers, attributes=""):
    """Mark one student on a part that asks for the keys of `answers`."""
    template = write_template(directory, header, f'ask="{",".join(answers)}" {attributes}')
    return es.mark(template, [{"student": "s", **answers}]).students["s"].answers


def list_verdicts(answers):
    return [answer.verdict for answer in answers.values()]


def write_scripts(directory, **texts):
    (directory / "scripts").mkdir()
    for student, text in texts.items():
        (directory / "scripts" / f"{student}.md").write_text(text, "utf-8")
    return directory / "scripts"
