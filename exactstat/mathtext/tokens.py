"""Convert math text to tokens.

`split_lexemes` is lossless. `tokenize` then expands macros, gives equivalent commands one token text, and
removes only the layout that `_LEXEME` and `commands.LAYOUT` list. Any other input is an `unknown` token.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from exactstat.documents.macros import BUILTIN_MACROS, Macro, expand_macro, parse_macro_definition
from exactstat.documents.model import SourceLocation
from exactstat.mathtext import commands

type TokenKind = Literal[
    "number", "word", "name", "prose", "symbol", "relation", "accent", "begin", "end", "code", "unknown"
]

START = SourceLocation()
MAX_EXPANSION_COUNT = 2000
MAX_EXPANSION_DEPTH = 12
MAX_EXPANSION_LENGTH = 2000


class MathError(ValueError):
    """Unsupported or malformed math at `location`."""

    def __init__(self, reason: str, location: SourceLocation) -> None:
        super().__init__(f"{location}: {reason}")
        self.reason = reason
        self.location = location


class Token(NamedTuple):
    """A `word` is a run of letters, which may hold several names. A `name` is one: `\\beta`, `\\text{SSE}`.

    The symbols include `\\\\` for the end of a row, `&`, and `quad` for a wide gap. `source` is the lexeme.
    `spaced` and `thin` describe the space before the token, and `opens` marks a left bar. A relation's
    `annotation` is the text over or under it.
    """

    kind: TokenKind
    text: str
    location: SourceLocation
    font: str = ""
    spaced: bool = False
    thin: bool = False
    opens: bool = False
    source: str = ""
    annotation: str = ""

    def is_symbol(self, *symbols: str) -> bool:
        return self.kind == "symbol" and self.text in symbols


_BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_MARKS = "".join(commands.COMBINING_ACCENTS)
_UPRIGHT = r"\\(?:operatorname\*?|math(?:rm|op)|text(?:rm)?|mbox)\s*"
_GAP = r"(?:\s|\\[,;! ]|~)*"
_ARG = rf"(?:\\arg|{_UPRIGHT}\{{\s*arg\s*\}}|arg){_GAP}"
_MINIMIZER = rf"""(?: (?:{_ARG})?(?:\\min(?![A-Za-z])|{_UPRIGHT}\{{\s*min\s*\}}) | \\argmin(?![A-Za-z])
    | {_UPRIGHT}\{{\s*\\?arg{_GAP}\\?min\s*\}} | arg{_GAP}min )"""
_RELATION = r"(?:=|\\(?:sim|[lg]eq?|approx)(?![A-Za-z]))"
_LEXEME = re.compile(
    rf"""
    (?P<wide>\\hspace\*?\s*\{{[^-{{}}]*\}}) | (?P<blank>\\h?phantom\s*{_BRACED})
  | (?P<code>`(?:r|\{{(?:r|python)\}})\s[^`]*` | \\Sexpr\s*{_BRACED})
  | \\tag\*?\s*\{{(?=[^{{}}]*(?:\b(?:if|when|under|assuming)\b|H_))(?P<condition>(?:[^{{}}]|{_BRACED})*+)\}}
  | \\(?:short)?intertext\s*(?P<intertext>{_BRACED})
  | (?P<reference>\\(?:eq|auto|c)?ref\s*{_BRACED} | \\@ref\([^()]*\))
  | (?P<unclear>√(?=\d+[a-z]|[a-z][a-z²^]) | (?<=[\w)])!(?==))
  | \\(?:m?left|[Bb]igg?l)\s*(?P<bar>\\?\||\\l?[Vv]ert) | (?P<leftbar>\\l[Vv]ert)
  | \\(?:left(?=\s*<)|right(?=\s*>))\s*(?P<angle>[<>])
  | (?P<layout>\s+ | (?<!\\)%[^\n]* | \\(?:tag\*?|label|vphantom|[hv]space\*?|color|textcolor)\s*{_BRACED}
        | \(\\?\#eq:[^()]*\) | \\m?kern\s*-?[\d.]+\s*[a-z]{{2}} | \\math(?:open|close)\s*\{{\}}
        | _\{{\s*\}} | \^\{{\s*\}}
        | (?:\\(?:only|onslide|uncover|visible)|(?<=\\alert))<[-+.,\d ]*>
        | \\(?:left|right)\s*\. | (?<![_^])\{{\}}(?=\s*(?:[-+=&]|\\times|\\cdot)) | (?<==)\{{\}})
  | (?P<number>(?:[1-9]\d{{0,2}}(?:(?:\{{,\}}|\\,)\d{{3}}(?!\d))+ | \d+)(?:\.\d+)? | (?<!\.)\.\d+)
  | (?P<accented>[A-Za-zα-ω][{_MARKS}] | [ŷȳ]) | (?P<lowered>[{commands.UNICODE_SUBSCRIPTS}]+)
  | (?P<underset>(?:{_ARG})?\\underset\s*(?P<variables>{_BRACED})\s*\{{{_GAP}{_MINIMIZER}{_GAP}\}})
  | (?P<minimizer>{_MINIMIZER})
  | (?P<word>[A-Za-z]+(?![{_MARKS}]))
  | \\(?:mbox|text)\s*\{{\s*(?P<boldmath>\\boldmath\s*\$[^$]{{1,200}}\$)\s*\}}
  | (?P<moment>\\mathbb\s*\{{(?:V\}}\s*\\[a-z]+\{{ar|C\}}\s*\\[a-z]+\{{ov)\}})
  | \\(?:underline|textbf)\s*\{{\s*
        (?P<bold>[A-Za-z]|\\(?:var)?(?:{"|".join(commands.GREEK)})|[A-Z]['^T ]*[A-Zby])\s*\}}
  | \\(?:text(?:rm|it|bf|sf|tt|sc|up|normal)?|[mh]box|operatorname\*?)\s*(?P<text>{_BRACED})
  | \\math(?:rm|sf|it|tt)\s*(?P<upright>\{{\s*[A-Za-z][A-Za-z.]*\s*\}})
  | \\(?:overset|underset|stackrel)\s*(?P<annotation>{_BRACED})\s*
        (?P<annotated>\{{\s*{_RELATION}\s*\}}|{_RELATION})
  | \\sim\s*[_^]\s*(?P<scripted>{_BRACED})
  | \\begin\s*\{{(?P<array>array|IEEEeqnarray\*?|alignat\*?|alignedat|empheq)\}}\s*(?:\[[^]]*\])?{_BRACED}
  | \\begin\s*\{{(?P<begin>[A-Za-z]+)\*?\}}(?:\[[tbc]\])?
  | \\end\s*\{{(?P<end>[A-Za-z]+)\*?\}}
  | (?<=[ ])(?P<tilde>~)(?=[ ]+(?:N\(|[tF][(_]|chi))
  | (?P<row>\\\\\*?(?:\[\s*-?[\d.]+\s*[a-z]{{2}}\s*\])? | \\(?:cr|newline)(?![A-Za-z]))
  | (?P<other>\\perp(?:\s*\\!)+\s*\\perp | \\not\s*= | \\,\\, | \\[A-Za-z]+ | \\.
        | <=> | ==> | [:<>!=]= | => | =: | \.\.\. | .)
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)
EXPECTS_ARGUMENT = re.compile(
    rf"(?:\\(?:sqrt|(?:wide)?(?:hat|tilde)|bar|overline)|\\[cdt]?frac\s*(?:{_BRACED}|\\[A-Za-z]+|\w)?|[_^])\s*$"
)


def split_lexemes(text: str) -> list[str]:
    """Split `text` so that joining the result restores it."""
    return [match[0] for match in _LEXEME.finditer(text)]


def tokenize_math(
    text: str, start: SourceLocation = START, macros: Mapping[str, Macro] | None = None
) -> list[Token]:
    """Return the tokens of `text`, whose first character is at `start`."""
    local_macros = {**BUILTIN_MACROS, **(macros or {})}
    tokens = list(_scan_tokens(text, start, local_macros, iter(range(MAX_EXPANSION_COUNT))))
    return list(_attach_spacing(_attach_fonts(tokens)))


def _scan_tokens(
    text: str, location: SourceLocation, macros: dict[str, Macro], expansions: Iterator[int], depth: int = 0
) -> Iterator[Token]:
    """All tokens of a macro's expansion have the location of its use."""
    offset = 0
    while match := _LEXEME.match(text, offset):
        end = match.end()
        is_macro = match[0] in macros and match.lastgroup != "minimizer"
        can_expand = is_macro and depth < MAX_EXPANSION_DEPTH and next(expansions, None) is not None
        if can_expand and (expansion := expand_macro(macros[match[0]], text, end)):
            body, end = expansion
            if len(body) > MAX_EXPANSION_LENGTH:
                body = "?"
            if EXPECTS_ARGUMENT.search(text, max(0, offset - 200), offset):
                # TeX takes the command as one argument, before it expands it.
                body = f"{{{body}}}"
            yield from _scan_tokens(body, location, macros, expansions, depth + 1)
        elif is_macro:
            yield Token("unknown", match[0], location)
        elif standard_form := _convert_to_standard_form(match):
            yield from _scan_tokens(standard_form, location, macros, expansions, depth + 1)
        elif match[0][0] == "\\" and (definition := parse_macro_definition(text, offset, macros)):
            name, macro, end = definition
            macros[name] = macro
        elif token := _build_token(match, location):
            yield token._replace(source=match[0])
        location, offset = location if depth else location.advance_past(text[offset:end]), end


def _convert_to_standard_form(match: re.Match[str]) -> str:
    """Return the usual LaTeX for a lexeme that has one, or an empty string."""
    text = match[match.lastgroup or 0]
    match match.lastgroup:
        case "boldmath" | "bold":
            return "\\mathbf{" + text.removeprefix("\\boldmath").strip(" $") + "}"
        case "accented":
            decomposed = unicodedata.normalize("NFD", text)
            return f"\\{commands.COMBINING_ACCENTS[decomposed[-1]]} {decomposed[:-1]}"
        case "lowered":
            return "_{" + unicodedata.normalize("NFKC", text) + "}"
        case "underset":
            return ("\\argmin_" if "arg" in text else "\\min_") + match["variables"]
    return ""


def _build_token(match: re.Match[str], location: SourceLocation) -> Token | None:
    group = match.lastgroup or ""
    text = match[group]
    match group:
        case "layout":
            return None
        case "number" | "word" | "begin" | "end" | "code":
            return Token(group, text, location)
        case "blank":
            return Token("symbol", "gap", location)
        case "condition":
            return Token("prose", f"({text})", location)
        case "intertext":
            return Token("symbol", "intertext", location, annotation=text[1:-1].strip())
        case "reference":
            return Token("unknown", "\\ref", location)
        case "unclear":
            return Token("unknown", "! before =" if text == "!" else "√ without brackets", location)
        case "wide":
            return Token("symbol", "quad", location)
        case "bar" | "leftbar":
            return Token("symbol", commands.SYMBOLS[text], location, opens=True)
        case "angle":
            return Token("symbol", "⟨" if text == "<" else "⟩", location)
        case "minimizer":
            return Token("symbol", "argmin" if "arg" in text else "min", location)
        case "array":
            return Token("begin", text.rstrip("*"), location)
        case "moment":
            return Token("name", "Var" if "V" in text else "Cov", location)
        case "tilde":
            return Token("relation", "~", location)
        case "scripted":
            return Token("relation", "~", location, annotation=_strip_markup(text))
        case "row":
            return Token("symbol", "\\\\", location)
        case "text" | "upright":
            words = text[1:-1].strip()
            font = "bold" if match[0].startswith("\\textbf") else ""
            if not words:
                return Token("symbol", "gap", location) if text[1:-1] else None
            if words in ("0", "1"):
                return Token("number", words, location, font)
            return Token("name" if words.isascii() and words.isalpha() else "prose", words, location, font)
        case "annotated":
            relation = commands.RELATIONS[text.strip("{} \n")]
            return Token("relation", relation, location, annotation=_strip_markup(match["annotation"]))
    return _build_command_token(text, location)


def _strip_markup(text: str) -> str:
    return re.sub(r"\\(?:text|math|rm|mbox|tiny|script)\w*|[{}.]", "", text).strip()


def _build_command_token(text: str, location: SourceLocation) -> Token | None:
    if text.startswith("\\perp"):
        text = "\\perp"
    text = text.replace(" ", "") if text.startswith("\\not") else text
    if text in ("\\because", "∵"):
        return Token("prose", "since", location)
    if text in commands.GAPS:
        return Token("symbol", "gap", location)
    if text in commands.THIN_SPACES:
        return Token("symbol", "thin", location)
    if text in commands.LAYOUT or text.isspace() or text[1:].isspace():
        return None
    tables: dict[TokenKind, dict[str, str]] = {
        "symbol": commands.SYMBOLS,
        "relation": commands.RELATIONS,
        "name": commands.NAMES,
        "accent": commands.ACCENTS,
    }
    for kind, table in tables.items():
        if text in table:
            return Token(kind, table[text], location)
    return Token("unknown", text, location)


def _attach_spacing(tokens: list[Token]) -> Iterator[Token]:
    """Replace each narrow gap by a flag on the token that follows it."""
    spaced = thin = False
    for token in tokens:
        if not token.is_symbol("gap", "thin"):
            yield token._replace(spaced=spaced, thin=thin) if spaced or thin else token
        spaced = token.is_symbol("gap", "quad") or (spaced and token.is_symbol("thin"))
        thin = token.is_symbol("thin")


def _encloses_relation(tokens: list[Token]) -> bool:
    """Whether the braces that start `tokens` hold a relation, outside any inner braces."""
    depth = 0
    for token in tokens:
        depth += token.is_symbol("{") - token.is_symbol("}")
        if depth == 0 or (depth == 1 and token.kind == "relation"):
            break
    return depth > 0


def _attach_fonts(tokens: list[Token]) -> list[Token]:
    """Replace each font command and its braces, which do not show, by the `font` of the tokens inside."""
    result: list[Token] = []
    groups: list[tuple[bool, str]] = []  # for each open brace: whether it is removed, and its font
    pending_font: str | None = None
    for index, token in enumerate(tokens):
        if token.text == "\\boxed" and not _encloses_relation(
            tokens[index + 1 : index + MAX_EXPANSION_LENGTH]
        ):
            # A box round part of a formula may group it, so its braces stay.
            continue
        if token.kind == "unknown" and token.text in commands.FONTS:
            pending_font = pending_font or commands.FONTS[token.text]
            continue
        # The 1 of a fraction that is bold as a whole is no vector of ones.
        is_numerator = bool(result) and result[-1].is_symbol("frac")
        font = pending_font or (groups[-1][1] if groups and not is_numerator else "")
        is_removed = False
        if token.is_symbol("{"):
            is_argument = bool(result) and (
                result[-1].is_symbol("_", "^", "sqrt") or result[-1].kind == "accent"
            )
            is_removed = pending_font is not None and not is_argument
            groups.append((is_removed, font))
        elif token.is_symbol("}") and groups:
            is_removed = groups.pop()[0]
        if not is_removed:
            result.append(token._replace(font=font) if font and token.kind != "symbol" else token)
        pending_font = pending_font if token.kind == "accent" else None
    return result
