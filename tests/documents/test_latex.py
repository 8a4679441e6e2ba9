from itertools import pairwise
from string import ascii_lowercase

import pytest

from exactstat.documents import scanner
from exactstat.documents.macros import Macro, expand_macro, parse_macro_definition
from exactstat.documents.model import CodeBlock, GivenBlock
from exactstat.documents.parser import parse_document
from tests.documents.summaries import get_blocks, get_displays, get_problem_kinds, summarize_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"A 2$\times$2 table \[a\] and 3$\times$3", ["a"]),
        (r"\verb|%*%| \[a\] \verb+d$y+ $$b$$ \url{x%y} \[c\] 5\% \[d\]", ["a", "b", "c", "d"]),
        ("\\\\% \\[a\\]\n\\[b % \\]\n\\]", ["b % \\]"]),
        (r"\iffalse \[a\] \ifx12 \else \[b\] \fi \else \[c\] \fi \[d\]", ["c", "d"]),
        (r"\iftrue \[a \iff b\] \else \[c\] \fi", [r"a \iff b"]),
        (r"\newif\ifkey \ifkey \[a\] \else \[b\] \fi", ["a", "b"]),
        (r"\let\ifkey\iffalse \[a\]", ["a"]),
        (r"\begin{document}\[a\]\end{document}\[b\]", ["a"]),
        (r"\begin{comment}\[a\]\end{comment}\begin{verbatim}\[b\]\end{verbatim}", []),
        (r"\begin{empheq}{align}a\end{empheq}", [r"\begin{empheq}{align}a\end{empheq}"]),
        (r"A stray $ sign \[a\] and $b$", ["a"]),
        (r"\newcommand{\eq}[2][x]{\begin{align*}#2\end{align*}}\eq{a}\eq[y]{b}", ["a", "b"]),
        (r"\def\beq{\begin{equation}}\def\eeq{\end{equation}}\beq a \eeq \beq b \end{equation}", ["a", "b"]),
        (r"\def\beq{\[}\def\eeq{\]}\newcommand\eq[1]{\beq #1 \eeq}\eq{a}", ["a"]),
        (r"\def\bal#1\eal{\begin{align}#1\end{align}}\bal a \eal", ["a"]),
        (r"\newenvironment{result}{\begin{equation}}{\end{equation}}\begin{result}a\end{result}", ["a"]),
        (r"\NewEnviron{eqs}{\begin{align}\BODY\end{align}}\begin{eqs}a\end{eqs}", ["a"]),
        (r"\NewDocumentEnvironment{eqs}{}{\[}{\]}\begin{eqs}a\end{eqs}", ["a"]),
        (r"\newcommand{\key}[1]{\textbf{Key} #1}\key{so \key{\[a\]}}", ["a"]),
        (r"\newcommand{\hide}[1]{}\hide{\[a\]}", []),
        (r"\let\old\emph\renewcommand{\emph}[1]{\old{#1}}\emph{\[a\]}", ["a"]),
        (r"\textcolor{red}{\[a\]}\footnote{\[b\]}", ["a", "b"]),
        ("<<fit>>=\nd$y %*% d$x\n@\n\\[ a = \\Sexpr{d$y} \\]", [r"a = \Sexpr{d$y}"]),
    ],
)
def test_displays_are_found(text, expected):
    document = parse_document(text, "notes.tex")
    assert (get_displays(document), get_problem_kinds(document)) == (expected, [])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\begin{align} a \end{equation}", "unclosed"),
        (r"\iffalse a", "unclosed"),
        (r"\begin{verbatim} a", "unclosed"),
        (r"\def\a{x\b}\def\b{y\a\a}\a", "limit"),
        (r"\def\eq(#1){\[#1\]}\eq(a)", "limit"),
        (r"\NewDocumentCommand{\eq}{s m}{\[#2\]}", "limit"),
        (r"\footnote{" * 40 + "a" + "}" * 40, "limit"),
        (r"\input{chapter}", "include"),
    ],
)
def test_problem_is_reported(text, expected):
    document = parse_document(text + r" \[z\]", "notes.tex")
    assert get_problem_kinds(document) == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\\title{T}\\foo{x}\n\\begin{document}\n\\section*[S]{On $a$}", ["h0 T", "h3 On ⟨a⟩"]),
        ("\\emph{Let}~$a$ % note\nbe real\\cite{x}, see \\eqref{y}.", ["Let ⟨a⟩ be real, see [ref]."]),
        ("One\n%\ntwo\n\nthree", ["One two", "three"]),
        (r"\newtheorem{t}{Lemma}\begin{t}[On $a$]Text.\end{t}", ["<lemma On $a$>", "Text.", "</>"]),
        ("\\begin{frame}[fragile]\n\\frametitle{T}Text\\end{frame}", ["<frame T>", "Text", "</>"]),
        (
            r"\begin{proof}\begin{example}A\end{proof}\end{example}",
            ["<proof>", "<example>", "A", "</>", "</>"],
        ),
        (r"\begin{itemize}\item<2-> if $a$ \item \[b\]\end{itemize}", ["if ⟨a⟩", "⟦b⟧"]),
        (r"A\footnote{Inner.} word. End.", ["A word.", "Inner.", "End."]),
        (r"\begin{tabular}{cc}a & $b$\\ c\end{tabular}", ["RawBlock", "a", "⟨b⟩", "c"]),
        (r"\def\b{\ensuremath{\beta}}\def\h{holds}So \b{} \h.", [r"So ⟨\beta⟩ holds."]),
        (r"$\mbox{\boldmath$\hat{e}$}$ \begin{math}a\end{math}", [r"⟨\mbox{\boldmath$\hat{e}$}⟩ ⟨a⟩"]),
        ("%given a : real\n%mistake\n\\[a\\]", ["GivenBlock", "Directive", "⟦a⟧"]),
    ],
)
def test_blocks(text, expected):
    assert summarize_text(text, "notes.tex") == expected


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        (r"\def\x{a}$1${\def\x{b}$2$}$3$", "notes.tex", "aba"),
        (r"\def\x{a}\begin{proof}\def\x{b}$1$\end{proof}$2$", "notes.tex", "ba"),
        (r"\def\x{a}{\gdef\x{b}}$1$", "notes.tex", "b"),
        (r"\def\x{a}\[\def\x{b}1\]$2$", "notes.tex", "ba"),
        (r"\def\x{a}$$\def\x{b}1$$ $2$", "notes.md", "bb"),
        ("\\newcommand{\\x}% }\n{a}\\providecommand{\\x}{b}$1$", "notes.tex", "a"),
        (r"\AtBeginDocument{\def\x{a}}\def\x@y{\def\x{b}}\begin{document}$1$", "notes.tex", "a"),
    ],
)
def test_macro_scope(text, name, expected):
    assert "".join(math.macros[r"\x"].body for math in parse_document(text, name).iterate_math()) == expected


def test_exponential_expansion_is_limited(monkeypatch):
    monkeypatch.setattr(scanner, "MAX_EXPANSION_COUNT", 100)
    definitions = "".join(rf"\def\{name}{{\{inner}\{inner}}}" for name, inner in pairwise(ascii_lowercase))
    document = parse_document(definitions + r"\a \[1\]", "notes.tex")
    assert (get_displays(document), get_problem_kinds(document)) == (["1"], ["limit"])


def test_display_from_macro_is_located_at_its_argument():
    [math] = parse_document("\\def\\eq#1{\\[ #1 \\]}\nSo \\eq{a\n= b}", "notes.tex").iterate_math()
    assert (math.text, math.span.start, math.span.end) == ("a\n= b", (2, 8), (3, 4))
    assert math.map_location(math.span.start.advance_past("a\n= ")) == (3, 3)


def test_given_line_and_verbatim_keep_text_and_location():
    document = parse_document("%given a : real\n\\begin{verbatim}\nx % y\n\\end{verbatim}", "notes.tex")
    [given], [code] = get_blocks(document, GivenBlock), get_blocks(document, CodeBlock)
    assert (given.text, given.span.start) == ("a : real", (1, 8))
    assert (code.text, code.span.start) == ("x % y\n", (3, 1))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\newcommand*{\f}[2][n]{#1_{#2}}", Macro(2, "#1_{#2}", "n")),
        (r"\def\f#1#2{{{{{{#1}}}}}\}}", Macro(2, r"{{{{{#1}}}}}\}")),
        (r"\DeclareMathOperator{\f}{tr}", Macro(0, r"\operatorname{tr}")),
        (r"\DeclarePairedDelimiter{\f}{(}{)}", Macro(1, "( #1 )")),
        (r"\NewDocumentCommand{\f}{O{n} m}{#1#2}", Macro(2, "#1#2", "n")),
        (r"\let\f=\beta", Macro(0, r"\beta")),
    ],
)
def test_parse_macro_definition(text, expected):
    assert parse_macro_definition(text, 0) == (r"\f", expected, len(text))


@pytest.mark.parametrize(
    ("text", "expected"), [("{a}b", (" n + a ", 3)), (r"[m]\pi x", (r" m + \pi ", 6)), ("{a", None)]
)
def test_expand_macro(text, expected):
    assert expand_macro(Macro(2, "#1+#2", "n"), text, 0) == expected
