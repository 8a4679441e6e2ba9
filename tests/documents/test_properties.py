"""Seeded properties: no display vanishes, and no input makes the parser raise."""

import json
import random
import textwrap
from itertools import accumulate, count

import pytest

from exactstat.documents.model import RegionEnd, RegionStart
from exactstat.documents.parser import parse_document
from tests.documents.summaries import get_problem_kinds

DELIMITERS = [("$$", "$$"), (r"\[ ", r" \]"), (r"\begin{align*}", r"\end{align*}")]
BODIES = [
    "@ = a",
    "\n@\n+ b\n- c\n",
    "\n@\n=\nb\n",
    "\n@ \\\\[2pt]\n\n      > 0\n",
    "@ \\text{ if $n$ is odd}",
]
MARKDOWN_PROSE = [
    "A 2$\\times$2 table",
    "It costs $5",
    "Use `d$y` or `$$`",
    "*So* \\$3 is [small](a_b.html)",
    "<!-- $$hidden$$ -->",
    "If a <b then",
]
MARKDOWN_BLOCKS = ["```{r, fig.cap='`x`'}\n$$hidden$$\n```", "## Title", "| a | $|b|$ |\n|---|---|", "***"]
MARKDOWN_CONTAINERS = [
    lambda text: textwrap.indent(text, "> ", lambda line: True),
    lambda text: "- Item\n\n" + textwrap.indent(text, "  "),
    lambda text: "10. Item\n\n" + textwrap.indent(text, "    "),
    lambda text: "(a) Item\n\n" + textwrap.indent(text, "    "),
    lambda text: f"::: {{.proof}}\n{text}\n:::",
    lambda text: f"<div>\n{text}\n</div>",
    lambda text: "{0}{{note}}\n{1}\n{0}".format("~" * (3 + text.count("~")), text),
]
LATEX_PROSE = [
    "A 2$\\times$2 table",
    "Use \\verb|%*%| or \\verb+d$y+",
    "It is 5\\% of \\$3",
    "% $$hidden$$\n",
    "\\iffalse $$hidden$$ \\fi",
    "a\\\\[2pt] b",
]
LATEX_BLOCKS = ["\\begin{verbatim}\n$$hidden$$ {\n\\end{verbatim}", "\\section{Title}"]
LATEX_CONTAINERS = [
    lambda text: f"\\begin{{itemize}}\\item {text}\n\\end{{itemize}}",
    lambda text: f"\\begin{{proof}}\n{text}\n\\end{{proof}}",
    lambda text: f"\\iffalse old \\else {text}\n\\fi",
    lambda text: f"A\\footnote{{{text}\n}}.",
    lambda text: f"\\newcommand{{\\key}}[1]{{Key: #1}}\\key{{{text}\n}}",
]
GRAMMARS = {
    "notes.md": (MARKDOWN_PROSE, MARKDOWN_BLOCKS, MARKDOWN_CONTAINERS),
    "notes.tex": (LATEX_PROSE, LATEX_BLOCKS, LATEX_CONTAINERS),
}
TOKENS = r"""$$ \[ \] \( ``` ```{note} ```math ::: :::a <!-- --> --- [^a] [^a]: ^[ <div> </div> <h1> </h1> |-|
\begin{proof} \end{proof} \begin{align} \begin{tabular} \def\a \a #1 \footnote \section \item \iffalse \fi
\newenvironment \input \verb"""
FRAGMENTS = [*"$`{}[]%&|*<>#\\\n\n\n\t .a", *TOKENS.split(), "- ", "> ", "a. ", "# ", "title: ", "    "]


def generate_text(generator, grammar, markers, depth):
    prose, blocks, containers = grammar
    paragraphs = []
    for _ in range(generator.randint(1, 4)):
        choice = generator.random()
        if choice < 0.3 and depth:
            paragraphs.append(
                generator.choice(containers)(generate_text(generator, grammar, markers, depth - 1))
            )
        elif choice < 0.45:
            paragraphs.append(generator.choice(blocks))
        else:
            display = generator.choice(BODIES).replace("@", f"Q_{{{next(markers)}}}")
            fragments = [
                generator.choice(prose),
                display.join(generator.choice(DELIMITERS)),
                generator.choice(prose),
            ]
            paragraphs.append(generator.choice([" ", "\n", "\n\n"]).join(fragments))
    return "\n\n".join(paragraphs)


@pytest.mark.parametrize("name", ["notes.md", "notes.tex", "notes.ipynb"])
def test_every_display_is_found_once_at_its_location(name):
    generator = random.Random(1)
    for _ in range(200):
        markers = count()
        text = generate_text(generator, GRAMMARS.get(name, GRAMMARS["notes.md"]), markers, depth=3)
        if name == "notes.ipynb":
            text = json.dumps(
                {"cells": [{"cell_type": "markdown", "source": text.splitlines(True)}]}, indent=1
            )
        document = parse_document(text, name)
        located_markers = []
        for math in document.iterate_math():
            if math.is_display:
                line, column = math.map_location(math.span.start.advance_past(math.text.partition("Q")[0]))
                located_markers.append(text.split("\n")[line - 1][column - 1 :].partition("}")[0])
        assert sorted(located_markers) == sorted(f"Q_{{{index}" for index in range(next(markers))), text
        assert get_problem_kinds(document) == [], text


@pytest.mark.parametrize("name", ["notes.md", "notes.tex"])
def test_arbitrary_text_gives_balanced_regions(name):
    generator = random.Random(2)
    for _ in range(1000):
        text = "".join(generator.choices(FRAGMENTS, k=generator.randint(0, 30)))
        blocks = parse_document(text, name).blocks
        steps = (isinstance(block, RegionStart) - isinstance(block, RegionEnd) for block in blocks)
        depths = list(accumulate(steps, initial=0))
        assert min(depths) == depths[-1] == 0, text


@pytest.mark.parametrize("marker", ["> ", "- ", "a. "])
def test_excess_nesting_is_reported_and_keeps_the_display(marker):
    document = parse_document(marker * 500 + "$$a$$", "notes.md")
    assert get_problem_kinds(document) == ["limit"]
    assert [math.text for math in document.iterate_math()] == ["a"]
