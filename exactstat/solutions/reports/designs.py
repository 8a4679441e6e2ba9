"""Report blocks for two-level designs, balanced incomplete blocks and the test for nonadditivity."""

from collections.abc import Sequence

from exactstat.errors import format_list
from exactstat.linear.designs.effects import FactorialEffects, LenthTest
from exactstat.linear.designs.incomplete_blocks import IncompleteBlocks
from exactstat.linear.designs.nonadditivity import NonadditivityTest
from exactstat.linear.designs.two_level import TwoLevelDesign, get_low_level
from exactstat.linear.fit import Fit
from exactstat.render.document import Block, Heading, Paragraph, Table
from exactstat.solutions.reports import truncation
from exactstat.solutions.reports.fit import build_source_table
from exactstat.solutions.value_formatting import TableEntry, TableFormatter, format_limit_headers

MAX_WORD_COUNT = 15
MAX_TABULATED_ALIAS_COUNT = 7


def build_effect_blocks(result: FactorialEffects, fit: Fit, formatter: TableFormatter) -> list[Block]:
    blocks: list[Block] = [Heading("Effects of two-level factors"), build_coding_table(result.design)]
    if result.defining_relation:
        blocks += [Paragraph(describe_fraction(result)), build_alias_table(result)]
    blocks += map(Paragraph, describe_confounding(result))
    blocks += build_effect_table(result, fit, formatter, has_intervals=bool(fit.df_error))
    if result.lenth is not None:
        blocks += _build_lenth_blocks(result.lenth, result.design, formatter)
    return blocks


def abbreviate_word(design: TwoLevelDesign, word: str) -> str:
    """Format the signed `word` as textbooks do: `-A:B` as `−AB`, if every factor's label is one letter."""
    if all(len(factor.label) == 1 and factor.label.isalpha() for factor in design.factors):
        word = word.replace(":", "")
    return f"−{word[1:]}" if word.startswith("-") else word


def format_words(design: TwoLevelDesign, words: Sequence[str]) -> str:
    return format_list((abbreviate_word(design, word) for word in words), max_count=MAX_WORD_COUNT)


def build_coding_table(design: TwoLevelDesign) -> Table:
    rows = [
        [factor.label, factor.levels[low_level := get_low_level(factor)], factor.levels[1 - low_level]]
        for factor in design.factors
    ]
    return Table(["Factor", "Low (−)", "High (+)"], rows)


def describe_fraction(result: FactorialEffects) -> str:
    design = result.design
    relation = _join_aliases(design, ["I", *result.defining_relation], MAX_WORD_COUNT)
    sentence = f"The defining relation is {relation}."
    if result.resolution is not None:
        sentence += f" Its shortest word gives the resolution, {_format_roman(result.resolution)}."
    return sentence


def describe_confounding(result: FactorialEffects) -> list[str]:
    """Describe what the effects are confounded with, other than their aliases."""
    design, sentences = result.design, []
    if not design.is_regular:
        sentences.append(
            "The runs are not a regular fraction, so each effect may be partly aliased with interactions "
            "that the model leaves out."
        )
    if result.confounded:
        sentences.append(
            f"Confounded with blocks, and so not estimated: {format_words(design, result.confounded)}."
        )
    sentences += [
        f"{abbreviate_word(design, effect.term)} is confounded in "
        f"block{'s' * (len(effect.confounded_blocks) > 1)} {format_list(effect.confounded_blocks)}, and is "
        f"estimated from the other {effect.n:,} observations."
        for effect in result.estimable_effects
        if effect.confounded_blocks
    ]
    return sentences


def build_alias_table(result: FactorialEffects) -> Table:
    design = result.design
    rows = [
        [
            abbreviate_word(design, effect.term),
            _join_aliases(design, effect.aliases, MAX_TABULATED_ALIAS_COUNT),
        ]
        for effect in result.effects
    ]
    return Table(["Effect", "Aliases"], rows, "Each estimate includes its aliases, with their signs")


def build_effect_table(
    result: FactorialEffects, fit: Fit, formatter: TableFormatter, *, has_intervals: bool
) -> list[Block]:
    all_effects = result.estimable_effects
    effects = truncation.select_largest_rows(all_effects, lambda effect: effect.estimate)
    header = ["Term", "Contrast", "Effect", "SS"]
    header += ["Std. error", *format_limit_headers(fit.alpha)] if has_intervals else []
    rows: list[list[TableEntry]] = [
        [
            abbreviate_word(result.design, effect.term),
            *(effect.contrast, effect.estimate, effect.ss, effect.std_error, effect.lower, effect.upper),
        ]
        for effect in effects
    ]
    caption = "Each effect is the mean at + less the mean at −"
    return [
        *formatter.build_table(header, [row[: len(header)] for row in rows], caption, exact=(2,)),
        *truncation.build_truncation_notice(len(effects), len(all_effects), "effects", "the largest"),
    ]


def build_incomplete_block_blocks(result: IncompleteBlocks, formatter: TableFormatter) -> list[Block]:
    measures: list[list[TableEntry]] = [
        ["Treatments", len(result.treatments)],
        ["Blocks", result.block_count],
        ["Treatments in a block", result.block_size],
        ["Blocks with a treatment", result.replication],
        ["Blocks with a pair, λ", result.concurrence],
        ["Efficiency", formatter.format_exact_cell(result.efficiency)],
        ["Adjusted SS of treatments", formatter.format_exact_cell(result.adjusted_ss)],
        ["Std. error of a difference", formatter.format_exact_cell(result.std_error)],
    ]
    return [
        Heading(f"Balanced incomplete blocks: {result.treatment_factor} in blocks of {result.block_factor}"),
        *formatter.build_table([], measures),
        *build_adjusted_total_table(result, formatter),
    ]


def build_adjusted_total_table(result: IncompleteBlocks, formatter: TableFormatter) -> list[Block]:
    rows: list[list[TableEntry]] = [
        [row.level, row.total, row.block_total, row.adjusted_total, row.effect, row.adjusted_mean]
        for row in truncation.select_first_rows(result.treatments)
    ]
    header = [result.treatment_factor, "Total", "Of its blocks", "Adjusted total", "Effect", "Adjusted mean"]
    return [
        *formatter.build_table(header, rows, exact=(3,)),
        *truncation.build_truncation_notice(
            len(rows), len(result.treatments), "treatments", "the first in order"
        ),
    ]


def build_nonadditivity_blocks(test: NonadditivityTest, formatter: TableFormatter) -> list[Block]:
    return [Heading("Tukey's test for nonadditivity"), *build_nonadditivity_table(test, formatter)]


def build_nonadditivity_table(test: NonadditivityTest, formatter: TableFormatter) -> list[Block]:
    return build_source_table([test.nonadditivity, test.remainder, test.error], "", formatter)


def _build_lenth_blocks(test: LenthTest, design: TwoLevelDesign, formatter: TableFormatter) -> list[Block]:
    rows: list[list[TableEntry]] = [
        ["Pseudo standard error", formatter.format_exact_cell(test.pseudo_std_error)],
        ["df", formatter.format_exact_cell(test.df)],
        ["Margin of error", test.margin],
    ]
    return [
        *formatter.build_table([], rows, "Lenth's method, which assumes that most effects are 0"),
        Paragraph(f"Larger than the margin: {format_words(design, test.active) or 'no effect'}."),
    ]


def _join_aliases(design: TwoLevelDesign, words: Sequence[str], max_count: int) -> str:
    """Join `words` with equals signs, and count those past `max_count` + 1."""
    text = " = ".join(abbreviate_word(design, word) for word in words[: max_count + 1])
    omitted_count = len(words) - max_count - 1
    return f"{text}, and {omitted_count:,} more" if omitted_count > 0 else text


def _format_roman(number: int) -> str:
    tens, units = divmod(number, 10)
    return "X" * tens + ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")[units]
