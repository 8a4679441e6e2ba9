"""Report blocks for nested models, hypotheses, contrasts, pairwise comparisons and variance tests."""

from collections.abc import Sequence

from exactstat.arithmetic.value import Rational
from exactstat.errors import format_list
from exactstat.linear import model_structure
from exactstat.linear.analysis import Analysis
from exactstat.linear.fit import Fit
from exactstat.linear.inference.anova_table import build_anova_table as table_of
from exactstat.linear.inference.groups import BartlettTest, LeveneTest, WelchTest
from exactstat.linear.inference.hypotheses import (
    NO_SUM_OF_SQUARES,
    HypothesisTest,
    LinearHypothesis,
    Restriction,
)
from exactstat.linear.inference.means import ContrastTests, MarginalMeans
from exactstat.linear.inference.nested_models import LackOfFitTest, ModelComparison
from exactstat.linear.inference.pairwise import PairwiseComparisons
from exactstat.linear.inference.variances import VarianceTest
from exactstat.linear.model import ModelTerm
from exactstat.render.document import Block, Document, Heading, Paragraph, Text
from exactstat.render.math import Math, Sum, UprightText, make_list, make_relation
from exactstat.solutions.reports import truncation
from exactstat.solutions.reports.fit import (
    build_anova_blocks,
    build_group_table,
    build_source_table,
    describe_sample,
)
from exactstat.solutions.value_formatting import (
    TableEntry,
    TableFormatter,
    format_decimal,
    format_input_value,
    format_limit_headers,
)

HYPOTHESIS_SIGNS = {"two-sided": ("=", "≠"), "greater": ("≤", ">"), "less": ("≥", "<")}


def describe_adjustment(means: MarginalMeans) -> str:
    fit = means.fit
    has_other_factors = len(fit.model.factors) > 1 + len(means.condition)
    clauses = ["averaged equally over the other factors' levels"] if has_other_factors else []
    clauses += ["taken with every covariate at its mean"] if fit.model.covariates else []
    return f"The means are adjusted: each is {', and '.join(clauses) or 'as the model fits it'}."


def list_interaction_warnings(means: MarginalMeans) -> list[str]:
    """Return a warning if the factor of `means` interacts, so that their differences are not constant."""
    fit, factor, nested = means.fit, means.factor, model_structure.find_nested_factors(means.fit)
    excluded_factors = (*nested, *nested.get(factor, []), *means.condition)
    interacting_variables = [
        variable
        for variable in model_structure.list_interacting_variables(fit, ModelTerm.from_variables(factor))
        if variable not in excluded_factors
    ]
    if not interacting_variables:
        return []
    names = format_list(variable.label for variable in interacting_variables)
    return [f"The model lets these differences vary with {names}, so they need not hold throughout."]


def build_comparison_blocks(
    comparison: ModelComparison, analysis: Analysis, formatter: TableFormatter
) -> list[Block]:
    reduced, full = comparison.reduced_fit, comparison.full_fit
    blocks: list[Block] = [Heading("Nested models")]
    other_fit = reduced if full is analysis.fit else full
    if analysis.command == "anova" and other_fit.model.terms:
        blocks += build_anova_blocks(
            table_of(other_fit, analysis.table.ss_type), formatter, other_fit.model.formula
        )

    error_rows: list[list[TableEntry]] = [
        [name, fit.model.formula, fit.df_error, fit.ss_error]
        for name, fit in (("Reduced", reduced), ("Full", full))
    ]
    extra_row: list[TableEntry] = [
        "Extra",
        comparison.df,
        comparison.ss,
        comparison.ms,
        comparison.f,
        comparison.p,
    ]
    return [
        *blocks,
        *formatter.build_table(["Model", "Formula", "Error df", "Error SS"], error_rows, exact=(3,)),
        *formatter.build_table(["Source", "df", "SS", "MS", "F", "p"], [extra_row], exact=(2, 4)),
    ]


def build_lack_of_fit_blocks(test: LackOfFitTest, formatter: TableFormatter) -> list[Block]:
    return [
        Heading("Lack of fit"),
        *build_source_table([test.lack_of_fit, test.pure_error, test.error], "", formatter),
    ]


def build_hypothesis_blocks(
    tests: Sequence[HypothesisTest], fit: Fit, formatter: TableFormatter
) -> list[Block]:
    blocks: list[Block] = []
    for test in tests:
        rows: list[list[TableEntry]] = []
        error_df = test.error.reported_df
        df = str(error_df if isinstance(error_df, int) else format_decimal(error_df, formatter.digits))
        if test.estimate is not None:
            rows += [
                ["Estimate", formatter.format_exact_cell(test.estimate)],
                ["Std. error", formatter.format_exact_cell(test.std_error)],
            ]
            rows += _build_limit_rows(test, fit, "" if test.alternative == "two-sided" else ", two-sided")
            rows += [[f"t on {df} df", formatter.format_exact_cell(test.t)]]
        rows += [] if test.ss is NO_SUM_OF_SQUARES else [["SS", formatter.format_exact_cell(test.ss)]]
        rows += [
            [f"F on {test.df} and {df} df", formatter.format_exact_cell(test.f)],
        ]
        if fit.model.random_effects is not None:
            rows += [["Error term", test.error.label]]
        rows += [["p" if test.alternative == "two-sided" else "p, one-sided", test.p]]
        blocks += formatter.build_table([], rows, format_hypotheses(test.parsed_hypothesis))
    return blocks


def format_hypotheses(hypothesis: LinearHypothesis) -> Text:
    """Format H₀ as parsed, and H₁ if `hypothesis` is one-sided."""
    null, alternative = HYPOTHESIS_SIGNS[hypothesis.alternative]

    def format_restrictions(sign: str) -> Math:
        return make_list(
            *(
                _format_restriction(restriction, sign, hypothesis.names)
                for restriction in hypothesis.restrictions
            )
        )

    alternative_text: Text = (
        [] if hypothesis.alternative == "two-sided" else [", against H₁: ", format_restrictions(alternative)]
    )
    return ["H₀: ", format_restrictions(null), alternative_text]


def build_contrast_blocks(contrasts: ContrastTests, fit: Fit, formatter: TableFormatter) -> list[Block]:
    blocks = [
        Heading(f"Contrasts among the means of {contrasts.means.describe_factor()}"),
        *build_hypothesis_blocks(contrasts.tests, fit, formatter),
    ]
    if contrasts.adjusted:
        blocks.append(Paragraph(describe_adjustment(contrasts.means)))
    blocks += map(Paragraph, list_interaction_warnings(contrasts.means))
    if contrasts.correlated:
        pairs = format_list(f"{first + 1} with {second + 1}" for first, second in contrasts.correlated)
        blocks.append(
            Paragraph(f"The contrasts are not orthogonal ({pairs}), so their sums of squares do not add.")
        )
    elif len(contrasts.tests) > 1:
        blocks.append(Paragraph("The contrasts are orthogonal, so their sums of squares add."))
    return blocks


def build_pair_blocks(pairs: PairwiseComparisons, fit: Fit, formatter: TableFormatter) -> list[Block]:
    blocks: list[Block] = [Heading(f"Pairs of {pairs.marginal_means.describe_factor()}: {pairs.title}")]
    if pairs.is_blocked and pairs.omnibus_test is not None:
        p, alpha = formatter.format_decimal_cell(pairs.omnibus_test.p), format_input_value(fit.alpha)
        assert isinstance(p, Math)
        verdict = "). LSD is protected by that test, so it declares no pair different."
        blocks.append(
            Paragraph(
                [
                    f"The F test of {pairs.omnibus_test.source} does not reject at ",
                    alpha,
                    " (p ≈ ",
                    p,
                    verdict,
                ]
            )
        )
    if fit.model.random_effects is not None:
        labels = {pair.error.label for pair in pairs.pairs if pair.error}
        blocks.append(
            Paragraph(
                f"Each pair is tested against the mean square of {labels.pop()}."
                if len(labels) == 1
                else "Each pair has its own synthesized error term."
            )
        )
    blocks += [*build_pair_table(pairs, fit, formatter), *build_means_table(pairs, fit, formatter)]
    if pairs.means[0].letters is not None:
        blocks.append(Paragraph("Means that share a letter are not shown to differ."))
    if pairs.adjusted:
        blocks.append(Paragraph(describe_adjustment(pairs.marginal_means)))
    return [*blocks, *map(Paragraph, list_interaction_warnings(pairs.marginal_means))]


def build_pair_table(pairs: PairwiseComparisons, fit: Fit, formatter: TableFormatter) -> list[Block]:
    lower, upper = format_limit_headers(fit.alpha)
    verdicts = {True: "yes", False: "no", None: None}
    displayed_pairs = truncation.select_largest_rows(pairs.pairs, lambda pair: pair.t)
    columns: dict[str, list[TableEntry]] = {
        "Pair": [f"{pair.first} − {pair.second}" for pair in displayed_pairs],
        "Difference": [pair.difference for pair in displayed_pairs],
        "df": [pair.df for pair in displayed_pairs],
        lower: [pair.lower for pair in displayed_pairs],
        upper: [pair.upper for pair in displayed_pairs],
        "p" if pairs.method == "lsd" else "Adjusted p": [pair.p for pair in displayed_pairs],
        "Differ": [verdicts[pair.significant] for pair in displayed_pairs],
    }
    if pairs.method != "games-howell" and fit.model.random_effects is None:
        del columns["df"]
    nonempty_columns = {
        name: cells for name, cells in columns.items() if any(cell is not None for cell in cells)
    }
    table = formatter.build_table(
        list(nonempty_columns), list(zip(*nonempty_columns.values(), strict=True)), exact=(1,)
    )

    significant_count = sum(bool(pair.significant) for pair in pairs.pairs)
    selection_rule = "those that are the most standard errors apart"
    if any(pair.significant is not None for pair in displayed_pairs):
        selection_rule += (
            f". In all, {significant_count:,} {'is' if significant_count == 1 else 'are'} declared different"
        )
    return table + truncation.build_truncation_notice(
        len(displayed_pairs), len(pairs.pairs), "pairs", selection_rule
    )


def build_means_table(pairs: PairwiseComparisons, fit: Fit, formatter: TableFormatter) -> list[Block]:
    mean = "Adjusted mean" if pairs.adjusted else "Mean"
    header = [pairs.factor, "n", mean, *format_limit_headers(fit.alpha), "Letters"]
    rows: list[list[TableEntry]] = [[m.level, m.n, m.mean, m.lower, m.upper, m.letters] for m in pairs.means]
    variance = "the pooled error" if fit.model.random_effects is None else "all the variance components"
    if pairs.means[0].letters is None:
        header, rows = header[:-1], [row[:-1] for row in rows]
    return formatter.build_table(
        header, rows, f"Means, each with its own interval from {variance}", exact=(2,)
    )


def build_welch_blocks(test: WelchTest, formatter: TableFormatter) -> list[Block]:
    return [Heading("Welch's test, which does not assume equal variances"), *_build_f_table(test, formatter)]


def build_levene_blocks(test: LeveneTest, formatter: TableFormatter) -> list[Block]:
    return [Heading("Levene's test of equal variances, about the medians"), *_build_f_table(test, formatter)]


def build_bartlett_blocks(test: BartlettTest, formatter: TableFormatter) -> list[Block]:
    table = formatter.build_table(["χ²", "df", "p"], [[test.statistic, test.df, test.p]])
    return [Heading("Bartlett's test of equal variances, for normal errors"), *table]


def build_variance_report(test: VarianceTest, digits: int) -> Document:
    formatter, fit = TableFormatter(digits), test.fit
    is_ratio = len(test.groups) == 2
    estimate = f"Variance of {test.groups[0].level} over {test.groups[1].level}" if is_ratio else "Variance"
    rows: list[list[TableEntry]] = [
        [estimate, formatter.format_exact_cell(test.estimate)],
        *_build_limit_rows(test, fit),
    ]
    if isinstance(test.null, Rational):
        rows += [
            ["Under H₀", formatter.format_exact_cell(test.null)],
            [
                f"{'F' if is_ratio else 'χ²'} on {format_list(map(str, test.df))} df",
                formatter.format_exact_cell(test.statistic),
            ],
            ["p, twice the smaller tail", test.p],
            ["p, if H₁ says smaller", test.p_less],
            ["p, if H₁ says larger", test.p_greater],
        ]
    blocks = [
        Paragraph(describe_sample(fit)),
        *build_group_table(test.groups, fit.model.factors[0].label if is_ratio else "", formatter),
        *formatter.build_table([], rows),
        Paragraph("These results rest on normal data, however large the sample is."),
    ]
    name = "Two variances" if is_ratio else "One variance"
    return Document(f"{name}: {fit.model.formula}", [*blocks, *formatter.build_footnotes()])


def _build_limit_rows(
    test: HypothesisTest | VarianceTest, fit: Fit, suffix: str = ""
) -> list[list[TableEntry]]:
    lower, upper = format_limit_headers(fit.alpha)
    return [[lower + suffix, test.lower], [upper + suffix, test.upper]]


def _build_f_table(test: WelchTest | LeveneTest, formatter: TableFormatter) -> list[Block]:
    row = [formatter.format_exact_cell(test.f), test.df1, formatter.format_exact_cell(test.df2), test.p]
    return formatter.build_table(["F", "df1", "df2", "p"], [row])


def _format_restriction(restriction: Restriction, sign: str, names: Sequence[str]) -> Math:
    terms = []
    for key, weight in restriction.weights.items():
        name, magnitude = UprightText(names[key]), Rational(abs(weight))
        terms.append(
            ("+" if weight > 0 else "−", name if magnitude == 1 else format_input_value(magnitude) * name)
        )
    return make_relation(Sum(tuple(terms)), sign, format_input_value(Rational(restriction.target)))
