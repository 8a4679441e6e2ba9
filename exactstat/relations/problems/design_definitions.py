"""The statistics that `solve` adds for a two-level effect and for balanced incomplete blocks."""

from exactstat.relations.solver.network import QuantityKind
from exactstat.relations.statistics import StatisticDefinition, Topic

REAL, NONNEGATIVE, COUNT = QuantityKind.REAL, QuantityKind.NONNEGATIVE, QuantityKind.COUNT

TWO_LEVEL_STATISTICS = (
    StatisticDefinition("contrast", REAL, "sum of the observations with their signs", "", Topic.DESIGN, "C"),
    StatisticDefinition("effect", REAL, "mean at + less the mean at −", "estimate", Topic.DESIGN),
    StatisticDefinition("SS_effect", NONNEGATIVE, "sum of squares of the effect", "SS", Topic.DESIGN),
    StatisticDefinition("se_effect", NONNEGATIVE, "standard error of the effect", "", Topic.DESIGN, "SE"),
    StatisticDefinition("t", REAL, "t statistic", "", Topic.DESIGN),
    StatisticDefinition(
        "margin_effect", NONNEGATIVE, "margin of error of the effect", "margin", Topic.DESIGN, "margin"
    ),
    StatisticDefinition("lower_effect", REAL, "lower limit for the effect", "lower", Topic.DESIGN, "lower"),
    StatisticDefinition("upper_effect", REAL, "upper limit for the effect", "upper", Topic.DESIGN, "upper"),
)

INCOMPLETE_BLOCK_STATISTICS = (
    StatisticDefinition("a", COUNT, "number of treatments", "treatments v", Topic.DESIGN),
    StatisticDefinition("b", COUNT, "number of blocks", "blocks", Topic.DESIGN),
    StatisticDefinition("block_size", COUNT, "number of treatments in a block", "", Topic.DESIGN, "k"),
    StatisticDefinition("replication", COUNT, "number of blocks with a treatment", "r", Topic.DESIGN, "r"),
    StatisticDefinition("concurrence", COUNT, "number of blocks with a pair", "lambda λ", Topic.DESIGN, "λ"),
    StatisticDefinition("efficiency", QuantityKind.PROPORTION, "efficiency factor", "", Topic.DESIGN, "E"),
    StatisticDefinition(
        "efficiency_blocks",
        NONNEGATIVE,
        "efficiency against as many complete blocks",
        "",
        Topic.DESIGN,
        "E_blocks",
    ),
    StatisticDefinition("sum_Q2", NONNEGATIVE, "sum of the squared adjusted totals", "sum_QQ", symbol="ΣQ²"),
)
