import pytest

from exactstat.documents.model import CodeBlock, GivenBlock, RawBlock, Sentence, SourceLocation
from exactstat.documents.parser import parse_document
from tests.documents.summaries import get_blocks, get_displays, get_problem_kinds, summarize_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$$\na\n+ b\n- c\n=\nd\n$$", ["a + b - c = d"]),
        ("Thus $$a\n\n    = b\n\n$$ holds.", ["a = b"]),
        ("$$\na\n> 0\n$$", ["a > 0"]),
        ("> $$\n> a\n> > 0\n> $$", ["a > 0"]),
        ("> $$\na\n+ b\n$$\n\n$$c$$", ["a + b", "c"]),
        ("- $$\na\n- b\n$$\n- $$c$$", ["a - b", "c"]),
        ("- ```r\n  x <- 1\n  ```\n\n$$a$$", ["a"]),
        ('```{r, fig.cap="The `y` column"}\nd$y\n```\n\n$$a$$\n\n```{r}\n1\n```', ["a"]),
        ("---\ntitle: x\n...\n\n$$a$$\n\n---\n\n$$b$$", ["a", "b"]),
        ("---\nNote: this\n\n$$a$$\n\n---\n", ["a"]),
        ("::: box\n---\n$$a$$\n\n---\n:::", ["a"]),
        ("Type this:\n\n    $$a$$", []),
        ("`$$a$$` and <!-- \n\n$$b$$\n\n -->", []),
        ("(a) First\n\n    $$a$$\n\nii. Second\n\n    $$b$$", ["a", "b"]),
        ("!!! note\n\n    $$a$$", ["a"]),
        ("<div>\n\n    $$a$$\n\n</div>\n\n    $$b$$", ["a"]),
        ("It costs $5:$$a$$ or $6.", ["a"]),
        ("$a$$b$ and $c$$$d$$", ["d"]),
        ("\\[ a \\] and \\[see above\\] and \\\\[ b \\\\]", ["a", "b"]),
        ("\\begin{align}\na \\\\[2pt]\n+ b\n\\end{align}", ["\\begin{align} a \\\\[2pt] + b \\end{align}"]),
        ("$$ b = `r fit$coef` $$", ["b = `r fit$coef`"]),
        ("```{math}\n:label: first\na\n```\n\n:::{math}\nb\n:::\n\n```{math} c\n```", ["a", "b", "c"]),
        ("````{note}\n```{tip}\n$$a$$\n```\n````", ["a"]),
        ("```{=latex}\n\\[ a \\] % \\[ b \\]\n```", ["a"]),
        ('<script type="math/tex; mode=display">a</script>', ["a"]),
        ("\\def\\beq{\\[}\\def\\eeq{\\]}\n\n\\beq\na\n+ b\n\\eeq", ["a + b"]),
        ("# Title $$a$$", ["a"]),
        ("[^unused]: See $$a$$", ["a"]),
        ("$$\n\\newcommand{\\R}{x}\n\n\\def\\S{y}\n$$", []),
        ("\ufeff$$\r\na\r\n$$\r\n", ["a"]),
    ],
)
def test_displays_are_found(text, expected):
    document = parse_document(text, "notes.md")
    assert (get_displays(document), get_problem_kinds(document)) == (expected, [])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$$ a\n\nThe next result follows.\n\n$$\nb\n$$", ["b"]),
        ("$$ a\n\n$$ b $$", ["b"]),
        ("\\[ a\n\\[ b \\]", ["b"]),
        ("<!-- note\n\n$$b$$", ["b"]),
        ("```r\n\n$$b$$", []),
    ],
)
def test_unclosed_construct_is_reported(text, expected):
    document = parse_document(text, "notes.md")
    assert (get_displays(document), get_problem_kinds(document)) == (expected, ["unclosed"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hence\n\n$$a$$\n\nwhere $b$ is fixed. Next.", ["Hence ⟦a⟧ where ⟨b⟩ is fixed.", "Next."]),
        ("$$a. \\label{x}$$ then", ["⟦a. \\label{x}⟧", "then"]),
        ("$$\\left. a \\right.$$ then", ["⟦\\left. a \\right.⟧ then"]),
        ("$$a$$ {#eq-a}\nThen stop.", ["⟦a⟧", "Then stop."]),
        ("\\[for $H_a$\\] \\[<https://a.org/b>\\]", ["[for ⟨H_a⟩] [<https://a.org/b>]"]),
        ("Done.\n\n$$a$$", ["Done.", "⟦a⟧"]),
        ("One\n\ntwo", ["One", "two"]),
        ("They are i.i.d. Normal, i.e. $a$, by Eq. 3.", ["They are i.i.d. Normal, i.e. ⟨a⟩, by Eq. 3."]),
        ("It is 0.5. $a$ is not.", ["It is 0.5.", "⟨a⟩ is not."]),
        ("Take $a=1.$ Then stop.", ["Take ⟨a=1.⟩", "Then stop."]),
        ("- if $a$\n- $$b$$", ["if ⟨a⟩", "⟦b⟧"]),
        ("**Bold** _and_ [a link](x.html) on `a*b`, 2 * 3", ["Bold and a link on a*b, 2 * 3"]),
        ("By @thm-a and \\@ref(eq:b)[@smith].", ["By [ref] and [ref]."]),
        ("2$\\times$2, $ n $, from $5 to $10", ["2⟨\\times⟩2, ⟨ n ⟩, from $5 to $10"]),
        ("$F = `r a$f`$, $`x`$, {math}`y`, \\(z\\)", ["⟨F = `r a$f`⟩, ⟨x⟩, ⟨y⟩, ⟨z⟩"]),
        ("A^[Inner $a$.] word. End.", ["A word.", "Inner ⟨a⟩.", "End."]),
        ("A word.[^n] End.\n\n[^n]: Inner.\n\n    $$a$$", ["A word.", "Inner.", "⟦a⟧", "End."]),
        ("If so,\n<!-- mistake -->\n$$a$$", ["Directive", "If so, ⟦a⟧"]),
        ("$$a$$\n\n<!-- skip: draft -->\n$$b$$", ["⟦a⟧", "Directive", "⟦b⟧"]),
        (
            "---\ntitle: 'On $R$'\n---\n## B {#b} ##\nC\n===\n<h3>D</h3>",
            ["h0 On ⟨R⟩", "h2 B", "h1 C", "h3 D"],
        ),
        ("::: {#thm-a}\n## On $R$\nText.\n:::", ["<theorem On $R$>", "Text.", "</>"]),
        (
            ':::: {.callout-note title="T"}\n::: {#exm-a}\nText.',
            ["<callout T>", "<example>", "Text.", "</>", "</>"],
        ),
        ("::: {.hidden}\n# Section\n:::\n:::", ["<div>", "h1 Section", "</>"]),
        ('```{theorem, a, name="T"}\nText.\n```', ["<theorem T>", "Text.", "</>"]),
        ("```{prf:lemma} T\n:label: a\nText.\n```", ["<lemma T>", "Text.", "</>"]),
        ("\\begin{proof}\n\nText.\n\n\\end{proof}", ["<proof>", "Text.", "</>"]),
        ("| a | $|b|$ |\n|---|---|\n| c | d |", ["RawBlock", "a", "⟨|b|⟩", "c", "d"]),
        ("<table><tr><td>a</td>\n\n<td>$b$</td></tr></table>", ["RawBlock", "a", "⟨b⟩"]),
    ],
)
def test_blocks(text, expected):
    assert summarize_text(text, "notes.qmd") == expected


def test_spans_survive_container_markers():
    sentence = parse_document("> - So $$a\n>   = b$$ holds. Next", "notes.md").blocks[0]
    math = sentence.parts[1]
    assert math.text == "a\n    = b"
    assert (math.span.start, math.span.end) == ((1, 10), (2, 8))
    assert (sentence.span.start, sentence.span.end) == ((1, 5), (2, 17))
    assert math.map_location(SourceLocation(2, 5)) == (2, 5)


def test_starts_paragraph():
    sentences = get_blocks(parse_document("One. Two.\n\nThree.", "notes.md"), Sentence)
    assert [sentence.starts_paragraph for sentence in sentences] == [True, False, True]


def test_fences_keep_text_and_location():
    text = "```given\nx : real\n```\n```math\na\nb\n```\n```{code-cell} python\n1\n```\nP\n| a |\n|---|"
    document = parse_document(text, "notes.md")
    [given], [code], [table] = (get_blocks(document, kind) for kind in (GivenBlock, CodeBlock, RawBlock))
    [math] = document.iterate_math()
    assert (given.text, given.span.start) == ("x : real", (2, 1))
    assert (math.text, math.splits_lines) == ("a\nb", True)
    assert (code.text, code.language, code.span.start) == ("1\n", "python", (9, 1))
    assert (table.text, table.format) == ("| a |\n|---|", "markdown")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\\section{A}\n50% of $x$", "latex"),
        ("%given a : real", "latex"),
        ("# A\n\\section{B}", "markdown"),
        ("Let $$a$$", "markdown"),
        ('{"cells": []}', "notebook"),
    ],
)
def test_format_is_detected_from_content(text, expected):
    assert parse_document(text, "notes.txt").format == expected
