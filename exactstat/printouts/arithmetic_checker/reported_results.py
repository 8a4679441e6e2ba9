"""Check results that are reported in a sentence, as in "F(2, 27) = 20.4, p < .001"."""

import re
import unicodedata
from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

from exactstat.arithmetic.ranges import ONE, Range, format_range
from exactstat.arithmetic.value import Rational, Value
from exactstat.printouts.findings import WRONG, Audit, Finding, Unchecked, try_evaluate
from exactstat.printouts.printed_numbers import NUMBER, NumberForm, PrintedNumber, parse_printed_number
from exactstat.printouts.table_parser.lines import PrintedLine
from exactstat.relations.catalogue import anova, inference, regression
from exactstat.relations.functions import chi_square_tail
from exactstat.relations.solver.network import derive_forms

# How far, in characters, a mention of an adjustment may be from the p value that it bears on.
CONTEXT_LENGTH = 300
METHOD_CONTEXT_LENGTH = 5000

# "Not significant" is wrong only if the result is significant at every usual level.
NOT_SIGNIFICANT = ">.001"

MAY_BE_ADJUSTED = "it is not the plain p value, but the text speaks of an adjustment"

_DF = r"\d{1,12}(?:\.\d{1,6})?"
_CHI = r"(?:χ|[Xx]|[Cc]hi)(?:\^?2|-?squared?)"
_P = rf"""
    \s*[,;(]\s*(?:
        (?:with\s+|and\s+)?[pP](?:[-\ ]value)?\s*(?P<p_sign>[=≈<>≤≥])\s*(?P<p>{NUMBER}%?)
        (?![\d/^%]|[.,]\d|\s?[×*]\s?\d)
      | (?P<ns>n\.?s\b)
    )
"""
_IN_A_SENTENCE = re.compile(
    rf"""
    (?<![A-Za-z\d_])(?P<name>
        (?P<F>F)(?:_?\s?[(\[]\s?|_?)(?P<df1>{_DF})\s?[,;]\s*(?P<df2>{_DF}(?:,\d{{3}})*)\s?[)\]]?
      | (?P<law>t|r|{_CHI})(?:_?\s?(?P<bracket>[(\[])\s?(?:df\s?=\s?)?|_(?!0))(?P<df>{_DF})
        (?(bracket)(?:,\s*[Nn]\s?=\s?[\d,]+)?\s?[)\]])
      | [zZ]
    )
    \s*(?:=[-\d\s./()+×√]{{3,60}}?(?=[=≈]))?(?P<sign>[=≈<>])\s*(?P<value>{NUMBER})\**
    (?:\s*[,;]\s*(?:MSE|[Nn]|SE|d|η\S{{0,6}})\s?=\s?[-\d.,]*\d){{0,3}}
    {_P}
    (?:\s*[,;]\s*(?:partial\ η\^?2|η_?p\^?2|η\^?2_?p)\s?=\s?(?P<eta>{NUMBER}))?
    """,
    re.VERBOSE,
)
_WITH_DF_AFTER = re.compile(
    rf"""
    (?<![A-Za-z\d_])(?P<name>(?P<F>F)|(?P<law>t|{_CHI}))\s?(?P<sign>=)\s?(?P<value>{NUMBER})
    (?:[,;]\s+(?P<ratio>num\ )?d\.?f\.?1?\ ?=\ ?|\s(?:on|with)\s)
    (?(F)(?P<df1>{_DF})(?:,\s*(?:(?:denom\ df|df2)\ =\ )?|\sand\s)(?P<df2>{_DF})|(?P<df>{_DF}))
    (?:\s(?:degrees?\ of\ freedom|df|d\.f\.))?
    {_P}
    """,
    re.VERBOSE,
)

# A p value soon after a statistic, in whatever form, is listed if it is not checked.
_ANY_RESULT = re.compile(
    rf"(?<![A-Za-z\d_])(?:[Ftr]|{_CHI})(?:_?\s?[(\[][^\n=]{{1,30}}[)\]]|_\S{{1,9}})?\s*=[^\n]{{1,80}}?"
    r"(?<![A-Za-z])[pP](?:[- ]value)?\s*[=≈<>≤≥]\s*(?P<p>\d*[.,]?\d+(?:e-\d+)?)"
)

_ADJUSTED = re.compile(
    r"bonferroni|holm|tukey|scheff|[sš]id[aá]k|dunnett|games|greenhouse|huynh|permut|bootstrap"
    r"|monte|fdr|false discovery|(?<!un)(?:adjusted(?! R)|adjustment|corrected|correction)|exact (?:test|p)",
    re.IGNORECASE,
)
_MULTIPLE_COMPARISONS = re.compile(
    r"(?i)bonferroni|\bholm\b|tukey|scheff|[sš]id[aá]k|dunnett|\bfdr\b|post.?hoc|adjust(?:ed p|ment|\s?=)"
)
_SPHERICITY_CORRECTION = re.compile(r"(?i)greenhouse.geisser|huynh")
_IS_A_THRESHOLD = re.compile(r"(?:[<>≤≥]|exceeds?|than|against|need|critical|cut-?off)[a-z\s]{0,20}$")


@dataclass(frozen=True)
class _Reported:
    text: str
    formula: Callable[..., Any]
    printed_numbers: Sequence[PrintedNumber]
    """The statistic, and then its degrees of freedom."""
    p: PrintedNumber
    ambiguity: str
    """Why the p value may be something other than this statistic's, if it may."""
    follows_adjustment: bool
    """The text has named a method that raises the p values of this kind of statistic."""


def check_reported_results(lines: Sequence[PrintedLine], audit: Audit) -> None:
    texts = [unicodedata.normalize("NFKC", line.text) for line in lines]
    text, ends = "\n".join(texts), list(accumulate(len(element) + 1 for element in texts))

    def parse_group(match: re.Match[str], group: str, sign: str = "=") -> PrintedNumber | None:
        if (printed := match.groupdict().get(group)) is None:
            return None
        printed = NOT_SIGNIFICANT if group == "ns" else printed if sign in "=≈" else sign + printed
        return parse_printed_number(printed, lines[bisect(ends, match.start(group))].number, 0)

    matches = [*_IN_A_SENTENCE.finditer(text), *_WITH_DF_AFTER.finditer(text)]
    read = {match.start("p" if match["p"] else "ns") for match in matches}
    for match in _ANY_RESULT.finditer(text):
        if match.start("p") not in read:
            line = lines[bisect(ends, match.start("p"))].number
            audit.unchecked.append(Unchecked(line, match["p"], "it could not be tied to a test statistic"))

    for match in matches:
        statistic, p = (parse_group(match, "value", match["sign"]), parse_group(match, "p", match["p_sign"]))
        p = p or ((bound := parse_group(match, "ns")) and replace(bound, text=match["ns"]))
        dfs = filter(None, (parse_group(match, group) for group in ("df1", "df2", "df")))
        if statistic is None or p is None:
            continue
        numbers = [statistic, *(df.to_exact() if df.step == ONE else df for df in dfs)]
        reported = _Reported(
            f"{match['name']} {match['sign']} {match['value']}",
            _select_formula(match),
            numbers,
            p,
            _find_ambiguity(match),
            _follows_adjustment(match),
        )
        _check_p(audit, reported, may_be_two_sided=match.re is _WITH_DF_AFTER and bool(match["ratio"]))
        if match["F"] and (eta := parse_group(match, "eta")):
            _check_eta(audit, reported, eta)


def _select_formula(match: re.Match[str]) -> Callable[..., Any]:
    if match["F"]:
        return anova.compute_f_p_value
    named: dict[str | None, Callable[..., Any]]
    named = {
        "t": inference.compute_two_sided_p_value,
        "r": _compute_correlation_p,
        None: inference.compute_normal_p_value,
    }
    return named.get(match["law"], chi_square_tail)


def _compute_correlation_p(r: Any, df: Any) -> Any:
    return inference.compute_two_sided_p_value(regression.compute_correlation_t(r, df + 2), df)


def _follows_adjustment(match: re.Match[str]) -> bool:
    pattern = _SPHERICITY_CORRECTION if match["F"] else _MULTIPLE_COMPARISONS
    start = max(match.start() - METHOD_CONTEXT_LENGTH, 0)
    return pattern.search(match.string, start, match.start()) is not None


def _find_ambiguity(match: re.Match[str]) -> str:
    before = match.string[max(match.start() - CONTEXT_LENGTH, 0) : match.start()].rpartition("\n\n")[2]
    after = match.string[match.end() : match.end() + CONTEXT_LENGTH].partition("\n\n")[0]
    if _ADJUSTED.search(before + after):
        return MAY_BE_ADJUSTED
    if re.fullmatch(r"\D+_\d", match["name"]):
        return "the subscript before it may be no degrees of freedom"
    if _IS_A_THRESHOLD.search(before.rpartition("\n")[2].lstrip("> ")):
        return "the number before it may be a critical value"
    return "it may be a proportion" if match["name"] in "zZ" and "proportion" in before + after else ""


def _check_p(audit: Audit, reported: _Reported, *, may_be_two_sided: bool) -> None:
    formula, p = reported.formula, reported.p
    within: Range = formula(*(number.range for number in reported.printed_numbers))
    # On one df, χ² is the square of z, and R halves its p value for a one-sided alternative.
    is_squared_z = formula is chi_square_tail and reported.printed_numbers[-1].value == 1
    is_two_sided = is_squared_z or formula not in (anova.compute_f_p_value, chi_square_tail)
    allowed = [within, within / 2, 1 - within / 2] if is_two_sided else [within]
    if formula is anova.compute_f_p_value and may_be_two_sided:
        allowed += [2 * within, 1 - within, 2 * (1 - within)]
    is_right = any(
        element.overlaps_range(p.range) for element in allowed[: 1 if p.text.startswith("n") else None]
    )
    may_be_adjusted = reported.follows_adjustment and p.range.low > within.high
    if not is_right and (reported.ambiguity or may_be_adjusted):
        audit.unchecked.append(Unchecked(p.line, p.text, reported.ambiguity or MAY_BE_ADJUSTED))
        return
    audit.checked += 1
    audit.judged.add((p.line, p.text))
    audit.operands.update((number.line, number.text) for number in reported.printed_numbers)
    if not is_right:
        reason = f"From {reported.text}, however that was rounded, the p value is {format_range(within)}"
        reason += f", or {format_range(within / 2)} with one tail." if is_two_sided else "."
        expected = _evaluate_at_face_value(formula, reported.printed_numbers)
        audit.findings.append(
            Finding(p.line, p.text, WRONG, expected and expected / Rational(p.unit), reason)
        )


def _check_eta(audit: Audit, reported: _Reported, eta: PrintedNumber) -> None:
    """Partial η² stands to its F as R² does to the overall F."""
    share = next(
        form for form in derive_forms(anova.compute_f_from_r_squared, 3) if form.target_position == 1
    )

    def compute_effect_size(f: Any, df1: Any, df2: Any) -> Any:
        return share.evaluate([f, None, df1, df2])

    audit.checked += 1
    audit.judged.add((eta.line, eta.text))
    within: Range = compute_effect_size(*(number.range for number in reported.printed_numbers))
    if not within.overlaps_range(eta.range):
        reason = f"From {reported.text}, however that was rounded, partial η² is {format_range(within)}."
        audit.findings.append(
            Finding(
                eta.line,
                eta.text,
                WRONG,
                _evaluate_at_face_value(compute_effect_size, reported.printed_numbers),
                reason,
            )
        )


def _evaluate_at_face_value(
    formula: Callable[..., Any], printed_numbers: Sequence[PrintedNumber]
) -> Value | None:
    if any(number.form is not NumberForm.NUMBER for number in printed_numbers):
        return None
    return try_evaluate(
        lambda numbers: formula(*numbers), [Rational(number.value) for number in printed_numbers]
    )
