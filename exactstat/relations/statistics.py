"""The definition of a named statistic, and the effect sizes that tables, `solve` and `audit` share."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import cache
from typing import Any, NamedTuple

from exactstat.relations.catalogue import anova
from exactstat.relations.solver.network import Quantity, QuantityKind

# The order of calculation by hand. A key that matches no pattern is raw data, at stage 0.
_STAGE_PATTERNS = (
    r"parameters.*|(?:block_)?mean(?:#|_.)|df_(?!error).*",
    r"df_error|Sx.",
    r"SSTR|SSBL|SS[AB]+|SSR.*|SSE.*|b#|grand_mean|difference.*",
    r"SST|SS_extra|fit",
    r"MS.*|var_.|covariance|residual|leverage",
    r"s|sd_.|se_.*|r",
    r".*R2.*|sigma2_.*|icc|t(?:_.*)?",
    r"F(?:_.*)?|satterthwaite_.*|LSD.*|.*margin.*",
    r"p_.*|.*(?:lower|upper).*",
)


class Topic(Enum):
    """The sections of a solution, in order."""

    EQUATION = "The fitted equation"
    DESIGN = "The design and its effects"
    TABLE = "Analysis of variance"
    COMPONENTS = "Variance components"
    FIT = "Measures of fit"
    SEQUENTIAL = "Sequential sums of squares"
    COEFFICIENTS = "Coefficients"
    PREDICTION = "Prediction"
    GROUPS = "Group means"
    PAIRS = "Differences of means"
    SUMMARIES = "Other summaries"


@dataclass(frozen=True)
class StatisticDefinition:
    """In the key, aliases, description and symbol, # is a group or term number and #_# a pair of groups."""

    key: str
    kind: QuantityKind
    description: str
    aliases: str = ""
    """Other accepted identifiers, separated by spaces."""
    topic: Topic = Topic.TABLE
    symbol: str = ""
    """A base, an optional _subscript and an optional ², as in s_y². If empty, the notation decides."""

    @property
    def stage(self) -> int:
        """The distance from the raw data. Of two conflicting givens, the lower stage is trusted."""
        return _find_stage(self.key)

    @cache  # noqa: B019  (definitions are never freed)
    def get_quantity(self, index: str) -> Quantity:
        """Return the interned quantity for `index`, so that a derivation stays valid in a larger model."""
        return Quantity(re.sub("#(_#)?", index, self.key), self.kind, self.key, index)

    def format_description(self, index: str) -> str:
        description = self.description.replace("#", index.replace("_", " and "))
        return description.replace("of slope 0", "of the intercept").replace("slope 0", "intercept")


def _find_stage(key: str) -> int:
    return next((stage for stage, pattern in enumerate(_STAGE_PATTERNS, 1) if re.fullmatch(pattern, key)), 0)


class EffectOperands[Operand](NamedTuple):
    """The entries of an ANOVA table from which an effect size is computed."""

    ss_effect: Operand
    df_effect: Operand
    ss_error: Operand
    ms_error: Operand
    ss_total: Operand


@dataclass(frozen=True, kw_only=True)
class EffectSizeDefinition(StatisticDefinition):
    """A statistic that is reported for each effect of an ANOVA table."""

    topic: Topic = Topic.FIT
    label: str
    field_name: str
    """The attribute and JSON key of a result."""
    header_pattern: str
    """A regular expression for a printed column header, in lower case and without punctuation."""
    formula: Callable[..., Any]
    operand_names: tuple[str, ...]
    """The fields of `EffectOperands` that `formula` takes, in order."""

    @property
    def stage(self) -> int:
        return _find_stage("R2")

    @property
    def header(self) -> str:
        """The label, with a Latin initial capitalised."""
        return self.label.capitalize() if self.label[0].isascii() else self.label

    def select_operands[Operand](self, operands: EffectOperands[Operand]) -> list[Operand]:
        return [getattr(operands, name) for name in self.operand_names]


ETA_SQUARED = EffectSizeDefinition(
    "eta2",
    QuantityKind.PROPORTION,
    "treatments' share of the total (η²)",
    "eta_squared",
    symbol="η²",
    label="η²",
    field_name="eta_squared",
    header_pattern=r"(?:η2|etasq(?:uared?)?|eta2)",
    formula=anova.compute_eta_squared,
    operand_names=("ss_effect", "ss_total"),
)
PARTIAL_ETA_SQUARED = EffectSizeDefinition(
    "partial_eta2",
    QuantityKind.PROPORTION,
    "effect size partial η²",
    symbol="η_p²",
    label="partial η²",
    field_name="partial_eta_squared",
    header_pattern=rf"partial{ETA_SQUARED.header_pattern}|{ETA_SQUARED.header_pattern}(?:p|partial)|ηp2|np2",
    formula=anova.compute_partial_eta_squared,
    operand_names=("ss_effect", "ss_error"),
)
OMEGA_SQUARED = EffectSizeDefinition(
    "omega2",
    QuantityKind.AT_MOST_ONE,
    "effect size ω²",
    "omega_squared",
    symbol="ω²",
    label="ω²",
    field_name="omega_squared",
    header_pattern=r"ω2|omegasq(?:uared)?",
    formula=anova.compute_omega_squared,
    operand_names=("ss_effect", "df_effect", "ms_error", "ss_total"),
)
EFFECT_SIZES = (ETA_SQUARED, PARTIAL_ETA_SQUARED, OMEGA_SQUARED)

# With one effect, partial η² equals η².
ONE_WAY_EFFECT_SIZES = tuple(size for size in EFFECT_SIZES if size is not PARTIAL_ETA_SQUARED)
