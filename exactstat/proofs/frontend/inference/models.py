"""Recognize the standard models on a page, and bind their placeholders to the author's letters."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property

from exactstat.mathtext import tree
from exactstat.mathtext.formatter import format_name, format_node
from exactstat.proofs.frontend.inference.conventions import ModelTemplate, load_template
from exactstat.proofs.frontend.inference.page import Page, PageFormula, Section

# Other letters that match the patterns, such as the A of (A'A)⁻¹, are as often general matrices.
DESIGN_LETTERS = ("X", "Z", "Phi")
MAX_MODEL_COUNT = 5

_PLACEHOLDER = re.compile(r"<(\w+)(?::(\w+))?>")
_LETTER = r"(?P<letter>[pkKdq])"
_COLUMN_COUNTS = {
    "{} + 1": re.compile(
        rf"[nN] \({_LETTER} \+ 1\)|[nN] - {_LETTER.replace('letter', 'a')} - 1"
        rf"|[nN] - \({_LETTER.replace('letter', 'b')} \+ 1\)"
        r"|I_(?P<c>[pk])\+1|beta_0\b.*dots.*beta_(?P<d>[pkKd])(?![-\w])"
    ),
    "{}": re.compile(
        rf"^\(?[nN] {_LETTER}\)?$|[nN] - (?P<a>[pkKd])\b(?! -)|I_(?P<b>[pkK])(?![+\w])|beta_(?P<c>[pk])-1"
    ),
}
_ARRAY = re.compile(r"(?<![\w:])(?P<y>[xXyY])_(?P<indices>[ijklt]{2,3})\b")
_ARRAY_EQUATION = re.compile(
    r"[xXyY]_(?P<indices>[ijklt]{2,3}) = (?P<mean>mu\b.*|mu_.*) \+ (?P<eps>[a-zA-Z]+)_(?P=indices)"
)


@dataclass(frozen=True)
class InferredModel:
    """`letters` bind the placeholders of the template `kind` to signatures, and `texts` to LaTeX."""

    kind: str
    letters: tuple[tuple[str, str], ...]
    texts: tuple[tuple[str, str], ...] = ()
    is_recognized: bool = True

    @property
    def template(self) -> ModelTemplate:
        return load_template(self.kind)

    @cached_property
    def bindings(self) -> dict[str, str]:
        return dict((*self.letters, *self.texts))

    def __hash__(self) -> int:
        return hash((self.kind, self.letters))

    def expand_pattern(self, pattern: str) -> str:
        def expand_placeholder(match: re.Match[str]) -> str:
            if match.string[: match.start()].endswith("?P"):
                return match[0]
            value = self._get_variant(match[1], match[2])
            if match[1] == "sizes":
                return value
            return f"(?i:{value})" if match[2] == "any" else re.escape(value)

        return _PLACEHOLDER.sub(expand_placeholder, pattern)

    @cache  # noqa: B019 - models are small values, and few
    def expand_line(self, line: str, **texts: str) -> str:
        def expand_placeholder(match: re.Match[str]) -> str:
            text = (texts | dict(self.texts)).get(match[1])
            return convert_signature(self._get_variant(match[1], match[2])) if text is None else text

        return _PLACEHOLDER.sub(expand_placeholder, line)

    def _get_variant(self, placeholder: str, variant: str | None) -> str:
        value = self.bindings[placeholder]
        variants = {"other": value.swapcase(), "lower": value.lower(), "letter": value[0]}
        return variants.get(variant or "", value)


def convert_signature(signature: str) -> str:
    """Convert the signature of a name or a size, such as `beta_0` or `p + 1`, to LaTeX."""
    accent, _, name = signature.partition(":")
    if name:
        return f"\\{accent}{{{convert_signature(name)}}}"
    signature = re.sub(r"([_^])(\w{2,})", r"\1{\2}", signature)
    return re.sub(r"(?<![{\w])[A-Za-z]{2,}", lambda match: format_name(match[0]), signature)


class ModelFinder:
    def __init__(self, page: Page) -> None:
        self._page = page
        self.equations: dict[PageFormula, tuple[str, Mapping[str, str]]] = {}
        self._evidence: dict[str, list[PageFormula]] = defaultdict(list)
        self._votes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self.column_counts = Counter[str]()
        self._numeric_counts: list[tuple[PageFormula, str]] = []
        # Where X'β is written, X is one observation or the transpose of the design.
        self._transposed_sections: set[Section] = set()
        self._partitioned_sections: set[tuple[str, Section]] = set()
        for formula in page.formulas:
            self._scan_regression(formula)
            self._scan_array(formula)

    def _scan_regression(self, formula: PageFormula) -> None:
        for kind in ("linear", "simple"):
            template = load_template(kind)
            for pattern in (*template.equations, *template.evidence):
                if match := pattern.search(formula.signature):
                    letters = {
                        key: _normalize_letter(key, value)
                        for key, value in match.groupdict().items()
                        if value
                    }
                    self._evidence[kind].append(formula)
                    for key, value in letters.items():
                        self._votes[kind, key][value] += 1
                    if pattern in template.equations:
                        self.equations.setdefault(formula, (kind, letters))
        if re.search(r"(?<![\w)'] )(?<!\w)X' (?:beta|b|theta)\b", formula.signature):
            self._transposed_sections.add(formula.section)
        for match in re.finditer(r"([XZ])_[12]'|\b[MPH]_([XZ])_[12]", formula.signature):
            self._partitioned_sections.add((match[1] or match[2], formula.section))
            self._evidence["linear"].append(formula)
        self._numeric_counts += [
            (formula, count) for count in re.findall(r"\b[nN] - ([3-9])\b", formula.signature)
        ]
        for count, pattern in _COLUMN_COUNTS.items():
            for match in pattern.finditer(formula.signature):
                self.column_counts[count.format(match[match.lastindex or 0])] += 1

    def _scan_array(self, formula: PageFormula) -> None:
        if match := _ARRAY_EQUATION.match(formula.signature):
            self.equations[formula] = "array", match.groupdict()
        if match or (
            _ARRAY.search(formula.signature) and re.search(r"bar:[xXyY]_|mu_|sum sum", formula.signature)
        ):
            self._evidence["array"].append(formula)

    def list_models(self, formula: PageFormula, *, uses_defaults: bool) -> list[InferredModel]:
        """Return the models that `formula` may be about, the one with the nearest evidence first."""
        kinds = sorted(
            self._evidence, key=lambda kind: min(_measure_distance(formula, f) for f in self._evidence[kind])
        )
        kinds += [kind for kind in ("linear", "simple") if kind not in kinds and uses_defaults]
        groups = [list(dict.fromkeys(self._bind_models(kind, formula))) for kind in kinds]
        return [*(group[0] for group in groups if group), *(*group[1:] for group in groups)][:MAX_MODEL_COUNT]

    def is_mentioned(self, model: InferredModel, formula: PageFormula) -> bool:
        """Whether the section of `formula` has evidence of `model`."""
        kind = {"partitioned": "linear", "one-way": "array", "crossed": "array"}.get(model.kind, model.kind)
        return any(other.section is formula.section for other in self._evidence.get(kind, ()))

    def _bind_models(self, kind: str, formula: PageFormula) -> Iterator[InferredModel]:
        equations = [other for other, (other_kind, _) in self.equations.items() if other_kind == kind]
        equations.sort(key=lambda other: _measure_distance(formula, other))
        if kind == "array":
            yield from self._bind_array(formula, equations)
            return
        defaults = load_template(kind).defaults
        majority = {
            key: votes.most_common(1)[0][0] for (other, key), votes in self._votes.items() if other == kind
        }
        if kind == "linear" and self.column_counts:
            majority["p"] = self.column_counts.most_common(1)[0][0]
        sample_size = self._find_range("i", formula)
        majority["n"] = sample_size if sample_size in ("N", "m", "T", "M") else "n"
        for letters in [self.equations[other][1] for other in equations[:3]] or [{}]:
            bound = _separate_estimates({**defaults, **majority, **letters}, kind, is_stated=bool(letters))
            is_recognized = kind in self._evidence and (bool(letters) or bound["X"] in DESIGN_LETTERS)
            is_recognized &= formula.section not in self._transposed_sections
            yield InferredModel(kind, tuple(sorted(bound.items())), is_recognized=is_recognized)
            if kind == "linear" and (bound["X"], formula.section) in self._partitioned_sections:
                yield InferredModel(
                    "partitioned",
                    tuple(
                        sorted((bound | {"p": (p := bound["p"][0]), "p1": f"{p}_1", "p2": f"{p}_2"}).items())
                    ),
                    is_recognized=is_recognized,
                )

    def list_column_variants(self, model: InferredModel, formula: PageFormula) -> list[InferredModel]:
        """Return `model` with the other counts of its columns that the page leaves possible."""
        if model.kind == "partitioned":
            return [
                replace(model, letters=tuple(sorted((dict(model.letters) | {key: "1"}).items())))
                for key in ("p1", "p2")
            ]
        if model.kind != "linear":
            return []
        current = model.bindings["p"]
        other = current[0] if current[1:] else f"{current} + 1"
        is_confirmed = self.column_counts[current] >= 2 and self.column_counts[other] <= 1
        counts = [other] * (not is_confirmed) + self._list_numeric_column_counts(formula)[:1]
        return [
            replace(model, letters=tuple(sorted((dict(model.letters) | {"p": count}).items())))
            for count in counts
        ]

    def _list_numeric_column_counts(self, formula: PageFormula) -> list[str]:
        """Return each p of an `n - p` on the page, the nearest to `formula` first."""
        return [
            count
            for _, count in sorted(self._numeric_counts, key=lambda item: _measure_distance(formula, item[0]))
        ]

    def _find_range(self, letter: str, formula: PageFormula) -> str:
        ranges = [(position, limit) for position, other, limit in self._page.ranges if other == letter]
        distances = (
            (abs(position - formula.position), position > formula.position, limit)
            for position, limit in ranges
        )
        return min(distances, key=lambda item: item[:2], default=(0, 0, ""))[2]

    def _bind_array(self, formula: PageFormula, equations: list[PageFormula]) -> Iterator[InferredModel]:
        nearest = min(self._evidence["array"], key=lambda other: _measure_distance(formula, other))
        match = _ARRAY.search(formula.signature) or _ARRAY.search(nearest.signature)
        if match is None or len(set(match["indices"])) < len(match["indices"]):
            return
        indices = match["indices"]
        defaults = ["k", f"n_{indices[0]}"] if len(indices) == 2 else ["a", "b", "r"]
        limits = [
            self._find_range(letter, formula) or default
            for letter, default in zip(indices, defaults, strict=True)
        ]
        equation = next(
            (other for other in equations if self.equations[other][1]["indices"] == indices), None
        )
        right_side = equation.nodes[1] if equation else None
        effects = (
            [format_node(term) for _, term in right_side.terms[:-1]]
            if isinstance(right_side, tree.Terms)
            else [f"\\mu_{indices[0]}"]
        )
        error = self.equations[equation][1]["eps"] if equation else "epsilon"
        nearby = " ".join(
            other.signature for other in self._evidence["array"] if other.section is formula.section
        )
        has_rows, has_columns = (
            any(effect.endswith(f"_{letter}") for effect in effects if equation)
            or bool(re.search(pattern, nearby))
            for letter, pattern in [
                (indices[0], rf"bar:\w_{indices[0]}\b"),
                (indices[1], rf"bar:\w_\.?{indices[1]}\b"),
            ]
        )
        order = indices
        if len(indices) == 2 and (limits[0].endswith(f"_{indices[1]}") or (has_columns and not has_rows)):
            # The second index is the group, as in the notation of psychology.
            order = indices[::-1]
            limits = [
                self._find_range(order[0], formula) or "k",
                self._find_range(order[1], formula) or f"n_{order[0]}",
            ]
            effects = effects if equation else [f"\\mu_{order[0]}"]
        is_crossed = len(indices) == 3 or (has_rows and has_columns and "_" not in limits[1])
        letters = (("y", match["y"]), ("eps", error), ("n", limits[0]))
        sizes = "|".join(re.sub(r"_.", "_#", limit) for limit in limits)
        yield InferredModel(
            "crossed" if is_crossed else "one-way",
            letters,
            (("sizes", sizes), *_build_array_texts(indices, order, limits, effects).items()),
        )


def _build_array_texts(indices: str, order: str, limits: list[str], effects: list[str]) -> dict[str, str]:
    """`order` has the `indices` from the outermost to the innermost, and `limits` are in that order."""
    first, second = order[0], order[1]
    first_range, second_range = f"for {first} = 1..{limits[0]}", f"for {second} = 1..{limits[1]}"
    main_effects = {
        letter: next((effect for effect in effects if effect.endswith(f"_{letter}")), "")
        for letter in (first, second)
    }
    has_cell_means = effects[0] != "\\mu"
    constraints = [
        f"\\sum_{letter} {effect} = 0"
        for letter, effect in main_effects.items()
        if effect and not has_cell_means
    ]
    is_unbalanced = "_" in limits[1]
    return {
        "ij": indices,
        "i": first,
        "j": second,
        "k": limits[0],
        "rows": re.sub(f"[^{first}]", ".", indices),
        "columns": re.sub(f"[^{second}]", ".", indices),
        "ranges": ", ".join(f"{letter} = 1..{limit}" for letter, limit in zip(order, limits, strict=True)),
        "sum": " ".join(
            f"\\sum_{{{letter}=1}}^{{{limit}}}" for letter, limit in zip(order, limits, strict=True)
        ),
        "mean": " + ".join(effects),
        "group_mean": f"\\mu_{first} : real {first_range}"
        if has_cell_means
        else f"\\mu_{first} := {' + '.join(effects)} {first_range}",
        "constraints": "assume " + ", ".join(constraints) if constraints else "",
        "weighted_constraints": f"assume \\sum_{first} {limits[1]} {main_effects[first]} = 0"
        if constraints and is_unbalanced
        else "",
        "null": f"{main_effects[first]} := {'\\mu' if has_cell_means else 0} {first_range}"
        if main_effects[first]
        else "",
        "second_null": f"{main_effects[second]} := 0 {second_range}" if main_effects[second] else "",
    }


def _normalize_letter(placeholder: str, letter: str) -> str:
    if placeholder == "X":
        return letter.capitalize()
    return letter.lower() if placeholder == "x" else letter


def _separate_estimates(letters: dict[str, str], kind: str, *, is_stated: bool) -> dict[str, str]:
    """Bind Greek coefficients as parameters and not as estimates, where there is no model equation."""
    defaults = load_template(kind).defaults
    for estimate, parameter in (
        [("coefficient", "beta")] if kind == "linear" else [("c0", "b0"), ("c1", "b1")]
    ):
        if not is_stated and letters[estimate].startswith(("alpha", "beta")):
            letters[parameter] = letters[estimate]
        if letters[estimate] == letters[parameter]:
            letters[estimate] = defaults[estimate] if defaults[estimate] != letters[parameter] else "none"
    return letters


def _measure_distance(formula: PageFormula, other: PageFormula) -> tuple[bool, int]:
    """Return a sort key for `other`: the formulas before `formula` first, and then by distance."""
    return other.position > formula.position + 1, abs(formula.position - other.position)
