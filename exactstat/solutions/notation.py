"""Textbook notations, and custom notations read from a file.

>>> notation = read_notation("ssreg")
>>> print(notation["SSE"], notation.format_coefficient(1))
SS_res β̂₁
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from exactstat.data.text import read_text
from exactstat.errors import InputError, format_list, suggest_choices
from exactstat.render.math import Math, Script, Subscript, make_call, make_list, make_relation, make_symbol

MAX_NAME_LENGTH = 40

# Symbols use notation-file syntax: `SS_res` has a subscript, and `R^2` a superscript.
DEFAULT_SYMBOLS = {
    **{name: name for name in ("SST", "SSE", "MSE", "SSTR", "MSTR", "SSBL", "MSBL", "SSR", "MSR")},
    "n": "n",
    "k": "k",
    "blocks": "b",
    "s": "s",
    "R2": "R^2",
    "Sxx": "S_xx",
    "Sxy": "S_xy",
    "coefficient": "b",
    "extra": "SS",
}

# Row labels of an ANOVA table.
DEFAULT_ROW_LABELS = {"regression": "Regression", "error": "Error", "total": "Total"}


def _add_mean_square_names(**names: str) -> dict[str, str]:
    """Return the sum-of-squares `names` with the corresponding mean-square names added."""
    mean_square_names = {f"M{key[1:]}": f"M{name[1:]}" for key, name in names.items() if key != "SST"}
    return names | mean_square_names


NOTATIONS: dict[str, dict[str, str]] = {
    "sstr": {},
    "ssg": _add_mean_square_names(SSTR="SSG", SSR="SSM", SSBL="SSB") | {"regression": "Model"},
    "ssm": _add_mean_square_names(SSTR="SSM", SSR="SSM", SSBL="SSB") | {"regression": "Model"},
    "ssreg": _add_mean_square_names(SSTR="SS_trt", SSR="SS_reg", SSBL="SS_blk", SSE="SS_res", SST="SS_tot")
    | {"error": "Residual", "coefficient": "β̂"},
    "between": _add_mean_square_names(
        SSTR="SS_between", SSR="SS_model", SSBL="SS_blocks", SSE="SS_within", SST="SS_total"
    )
    | {"error": "Within", "regression": "Model"},
    "deviance": _add_mean_square_names(SSR="SS_reg", SST="SS_tot")
    | {"SSE": "D", "MSE": "s^2", "error": "Residual", "coefficient": "β̂", "extra": "R"},
    "kutner": {"SST": "SSTO", "k": "r", "blocks": "n_b"},
    "montgomery": _add_mean_square_names(
        SSTR="SS_Treatments", SSR="SS_R", SSBL="SS_Blocks", SSE="SS_E", SST="SS_T"
    )
    | {"k": "a", "s": "σ̂", "coefficient": "β̂"},
    "b": {"coefficient": "b"},
    "beta-hat": {"coefficient": "β̂"},
}

_NOTATION_ALIASES = {"default": "sstr", "ssres": "ssreg", "within": "between", "betahat": "beta-hat"}
_SYMBOL_ALIASES = {"beta-hat": "β̂", "sigma-hat": "σ̂"}


@dataclass(frozen=True)
class Notation:
    names: Mapping[str, str]

    def __contains__(self, key: str) -> bool:
        return key in self.names

    def __getitem__(self, key: str) -> Math:
        """Return the symbol for `key` in DEFAULT_SYMBOLS. Most keys match the names in `solve`."""
        return self.format_symbol(key)

    def format_symbol(self, key: str, index: Script | None = None, *, bold: bool = False) -> Math:
        """Return the symbol for `key` with `index` appended to its subscript, as in SSE_full."""
        name, _, superscript = self.names[key].partition("^")
        name, _, subscript = name.partition("_")
        if subscript and index is not None:
            indexed_symbol = make_symbol("x", index)
            assert isinstance(indexed_symbol, Subscript)
            return make_symbol(
                name, make_list(make_symbol(subscript), indexed_symbol.index), superscript or None
            )
        return make_symbol(_SYMBOL_ALIASES.get(name, name), subscript or index, superscript or None, bold)

    def get_row_label(self, key: str) -> str:
        """Return the table row label for `key`: "regression", "error" or "total"."""
        return self.names[key]

    def format_coefficient(self, index: Script | None = None) -> Math:
        """Return the symbol of coefficient `index`, or of the coefficient vector if `index` is None."""
        return self.format_symbol("coefficient", index, bold=index is None)

    def format_extra_ss(self, added: Sequence[Math], given: Sequence[Math]) -> Math:
        """Return the symbol of the extra sum of squares of `added` after `given`, as in SS(x₂ | x₁)."""
        argument = make_relation(make_list(*added), "|", make_list(*given)) if given else make_list(*added)
        return make_call(self["extra"], argument)

    @property
    def has_coefficients_in_extra_ss(self) -> bool:
        """Whether an extra sum of squares lists coefficients instead of terms: R(β₂ | β₀, β₁)."""
        return self.names["extra"] == "R"


def read_notation(choice: str | os.PathLike[str] | None = None) -> Notation:
    """Load `choice`: a notation name, comma-separated names (`ssreg,b`) or a file path."""
    if choice is None:
        return Notation(DEFAULT_SYMBOLS | DEFAULT_ROW_LABELS)
    if not isinstance(choice, str | os.PathLike):
        raise InputError(f"`notation` must be a name or a file path, not {choice!r}.")
    if isinstance(choice, str) and (preset := _resolve_preset(choice)) is not None:
        return Notation(DEFAULT_SYMBOLS | DEFAULT_ROW_LABELS | preset)
    if isinstance(choice, str) and not os.path.exists(os.path.expanduser(choice)):
        raise InputError(f"{choice!r} is neither a notation nor a file. {suggest_choices(choice, NOTATIONS)}")
    return Notation(DEFAULT_SYMBOLS | DEFAULT_ROW_LABELS | _parse_notation_file(choice))


def _resolve_preset(text: str) -> dict[str, str] | None:
    names: dict[str, str] = {}
    for part in text.split(","):
        # A pair such as SSG/SSE is looked up by its first name.
        key = part.partition("/")[0] if part.casefold().endswith(("/sse", "/ssres", "/within")) else part
        key = key.strip().casefold()
        if (preset := NOTATIONS.get(_NOTATION_ALIASES.get(key, key))) is None:
            return None
        names |= preset
    return names


def _parse_notation_file(path: str | os.PathLike[str]) -> dict[str, str]:
    """Parse lines such as `SSE = SS_res`. `base = ssreg` selects a preset, and # starts a comment."""
    keys = {key.casefold(): key for key in (*DEFAULT_SYMBOLS, *DEFAULT_ROW_LABELS, "base")}
    base: dict[str, str] = {}
    overrides: dict[str, str] = {}
    for line_number, line in enumerate(read_text(path).splitlines(), 1):
        if not (line := line.partition("#")[0].strip()):
            continue
        location = f"In {os.fspath(path)}, line {line_number}:"
        raw_key, _, name = (part.strip().strip("\"'") for part in line.partition("="))
        if not raw_key or not name.partition("^")[0].partition("_")[0]:
            raise InputError(f"{location} expected QUANTITY = NAME, as in SSE = SS_res, not {line[:40]!r}.")
        if (key := keys.get(raw_key.casefold())) is None:
            raise InputError(
                f"{location} there is no quantity {raw_key[:40]!r}. {suggest_choices(raw_key, keys.values())}"
            )
        if len(name) > MAX_NAME_LENGTH:
            raise InputError(
                f"{location} the name for {key} has {len(name)} characters; the limit is {MAX_NAME_LENGTH}."
            )
        if key != "base":
            overrides[key] = name
        elif (preset := _resolve_preset(name)) is not None:
            base |= preset
        else:
            raise InputError(
                f"{location} `base` must be one of {format_list(NOTATIONS, 'or')}, not {name!r}."
            )
    return base | overrides
