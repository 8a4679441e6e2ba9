"""The statistics that `solve` adds for random effects: variance components and two-factor tables."""

from exactstat.relations.solver.network import QuantityKind
from exactstat.relations.statistics import StatisticDefinition, Topic

REAL, NONNEGATIVE, COUNT = QuantityKind.REAL, QuantityKind.NONNEGATIVE, QuantityKind.COUNT


def _define_limits(name: str, subject: str, kind: QuantityKind, topic: Topic) -> list[StatisticDefinition]:
    return [
        StatisticDefinition(f"{end}_{name}", kind, f"{end} limit for {subject}", "", topic, f"{end}_{name}")
        for end in ("lower", "upper")
    ]


def _define_component(name: str, description: str) -> list[StatisticDefinition]:
    subject, topic = f"the variance of {description}", Topic.COMPONENTS
    return [
        StatisticDefinition(
            f"sigma2_{name}",
            REAL,
            f"variance of {description}",
            f"var_{name}",
            topic,
            f"σ̂_{name}²",
        ),
        StatisticDefinition(
            f"satterthwaite_df_{name}",
            NONNEGATIVE,
            f"Satterthwaite's df for {subject}",
            "",
            topic,
            f"ν_{name}",
        ),
        *_define_limits(name, subject, NONNEGATIVE, topic),
    ]


def _define_source(name: str, description: str) -> list[StatisticDefinition]:
    return [
        StatisticDefinition(
            f"SS{name}", NONNEGATIVE, f"sum of squares of {description}", symbol=f"SS_{name}"
        ),
        StatisticDefinition(f"df_{name}", COUNT, f"degrees of freedom of {description}"),
        StatisticDefinition(f"MS{name}", NONNEGATIVE, f"mean square of {description}", symbol=f"MS_{name}"),
        StatisticDefinition(f"F_{name}", NONNEGATIVE, f"F statistic of {description}"),
        StatisticDefinition(f"p_{name}", QuantityKind.PROPORTION, f"p value of {description}"),
        *_define_component(name, description),
    ]


_ERROR_LIMITS = _define_limits("error", "the error variance", NONNEGATIVE, Topic.COMPONENTS)

ONE_FACTOR_STATISTICS = (
    StatisticDefinition(
        "n_per_group",
        COUNT,
        "size of every group (if they differ, give sizes or n0)",
        "replicates group_size n_each",
        symbol="m",
    ),
    StatisticDefinition("n#", COUNT, "size of group #", symbol="n_#"),
    StatisticDefinition("n0", NONNEGATIVE, "effective size of unequal groups", "", Topic.COMPONENTS, "n_0"),
    *_define_component("treatment", "the treatments"),
    *_ERROR_LIMITS,
    StatisticDefinition(
        "icc",
        QuantityKind.AT_MOST_ONE,
        "intraclass correlation",
        "rho intraclass_correlation",
        Topic.COMPONENTS,
        "ρ̂",
    ),
    *_define_limits("icc", "the intraclass correlation", QuantityKind.AT_MOST_ONE, Topic.COMPONENTS),
    StatisticDefinition("grand_mean", REAL, "mean of all observations", "mean_y y_bar", Topic.SUMMARIES, "ȳ"),
    StatisticDefinition(
        "se_mean", NONNEGATIVE, "standard error of the grand mean", "", Topic.SUMMARIES, "SE"
    ),
    StatisticDefinition(
        "t_mean", NONNEGATIVE, "critical value of t for the grand mean", "", Topic.SUMMARIES, "t_crit"
    ),
    StatisticDefinition(
        "margin_mean", NONNEGATIVE, "margin of error of the grand mean", "", Topic.SUMMARIES, "margin_mean"
    ),
    *_define_limits("mean", "the population mean", REAL, Topic.SUMMARIES),
)

_TWO_FACTOR_STATISTICS = (
    StatisticDefinition("a", COUNT, "number of levels of A"),
    StatisticDefinition("n_per_cell", COUNT, "number of observations in each cell", "replicates", symbol="m"),
    StatisticDefinition("cells", COUNT, "number of cells", symbol="cells"),
    StatisticDefinition("n_per_A", COUNT, "number of observations at each level of A", symbol="m_A"),
    *_define_source("A", "A"),
)

CROSSED_STATISTICS = (
    *_TWO_FACTOR_STATISTICS,
    StatisticDefinition("b", COUNT, "number of levels of B"),
    StatisticDefinition("n_per_B", COUNT, "number of observations at each level of B", symbol="m_B"),
    *_define_source("B", "B"),
    *_define_source("AB", "the interaction"),
    *_ERROR_LIMITS,
)

HIERARCHICAL_STATISTICS = (
    *_TWO_FACTOR_STATISTICS,
    StatisticDefinition("b", COUNT, "number of levels of B in each level of A"),
    *_define_source("B", "B within A"),
    *_ERROR_LIMITS,
)
