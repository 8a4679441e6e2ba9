"""Build the JSON structure of an analysis, with each number still a `Value`."""

from typing import Any

from exactstat.api.result import get_public_fields
from exactstat.linear.analysis import Analysis
from exactstat.linear.fit import Fit
from exactstat.solutions.reports.fit import list_warnings
lazy from exactstat.linear.mixed.components import RandomEffectsSummary
lazy from exactstat.linear.regression.criteria import compute_criteria
lazy from exactstat.linear.regression.intervals import estimate_correlation, estimate_error_variance
lazy from exactstat.solutions.reports.random_effects import list_negative_estimate_notes


def build_sample_record(fit: Fit) -> dict[str, Any]:
    return {
        "formula": fit.model.formula,
        "n": fit.n,
        "omitted": fit.model.sample.omitted,
        **({"excluded": fit.model.sample.excluded} if fit.model.sample.excluded else {}),
        "alpha": fit.alpha,
        "approximate": fit.cross_products.is_approximate,
    }


def build_analysis_record(analysis: Analysis) -> dict[str, Any]:
    fit, table, notes = analysis.fit, analysis.table, list_warnings(analysis)
    record = build_sample_record(fit) | {
        "rank": fit.rank,
        "centred": fit.is_centred,
        "r_squared": fit.r_squared,
        "adjusted_r_squared": fit.adjusted_r_squared,
        "residual_sd": fit.residual_sd,
        "ss_type": table.ss_type,
        "table": table.rows,
    }
    if analysis.command == "regress":
        record |= {"r": fit.r, "coefficients": analysis.coefficients} | _build_regression_records(analysis)
    elif analysis.random_effects is not None:
        record |= _build_random_effects_record(analysis.random_effects)
        notes += list_negative_estimate_notes(analysis.random_effects)
    else:
        record["effect_sizes"] = table.effect_sizes
    if analysis.groups:
        record |= {"groups": analysis.groups, "eta_squared": table.effect_sizes[0].eta_squared}
    return record | _build_part_records(analysis) | {"notes": notes}


def _build_random_effects_record(summary: RandomEffectsSummary) -> dict[str, Any]:
    return {
        "restricted": summary.fit.effects.is_restricted,
        "expected_mean_squares": summary.expected_mean_squares,
        "variance_components": {row.source: row.estimate for row in summary.components},
        "variance_intervals": summary.components,
        "intraclass_correlation": summary.intraclass_correlation,
        "overall_mean": summary.overall_mean,
    }


def _build_regression_records(analysis: Analysis) -> dict[str, Any]:
    fit, parts = analysis.fit, analysis.regression
    records = {
        "weights": fit.model.weights and fit.model.weights.label,
        "criteria": compute_criteria(fit),
        "error_variance": estimate_error_variance(fit),
        "correlation": estimate_correlation(fit),
        "robust": analysis.robust,
        "back_transformed": analysis.back_transformation,
        "selection": parts.selection,
        "family": parts.family,
        "calibration": parts.calibration,
        "box_cox": parts.box_cox and {"lambda": parts.box_cox.estimate, **get_public_fields(parts.box_cox)},
    }
    return {key: record for key, record in records.items() if record}


def _build_part_records(analysis: Analysis) -> dict[str, Any]:
    contrasts, pairs, diagnostics = analysis.contrasts, analysis.pairs, analysis.diagnostics
    parts: dict[str, Any] = {
        "comparison": analysis.comparison,
        "tests": [*analysis.tests, *(contrasts.tests if contrasts else ())],
        "trend": analysis.trend and analysis.trend.components,
        "incomplete_blocks": analysis.incomplete_blocks,
        "nonadditivity": analysis.nonadditivity,
        "welch": analysis.welch,
        "levene": analysis.levene,
        "bartlett": analysis.bartlett,
        "lack_of_fit": analysis.lack_of_fit,
        "predictions": analysis.predictions,
    }
    record = {key: part for key, part in parts.items() if part}
    if contrasts is not None:
        record |= {"orthogonal": contrasts.orthogonal, "adjusted": contrasts.adjusted}
    for inline_part in filter(None, (pairs, analysis.simple_effects, analysis.effects)):
        record |= get_public_fields(inline_part)
    if diagnostics is not None:
        diagnostics.observations.check_serializable_size()
        diagnostics.correlations.check_serializable_size()
        record |= {
            "observations": diagnostics.observations,
            "vif": diagnostics.vif,
            "press": diagnostics.press,
            "durbin_watson": diagnostics.durbin_watson,
            "correlations": diagnostics.correlations,
            "cutoffs": diagnostics.cutoffs,
        }
    return record
