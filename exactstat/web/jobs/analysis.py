"""The job that analyses data: `regress`, `anova`, `ttest`, `variance` and `estimable`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath
from typing import Any

from exactstat.api.anova import anova
from exactstat.api.estimability import estimable
from exactstat.api.regression import regress
from exactstat.api.result import Result
from exactstat.api.t_tests import ttest
from exactstat.api.variance import variance
from exactstat.data.options import DataKeywords
from exactstat.data.table import Upload
from exactstat.errors import InputError
from exactstat.linear.formula.terms import ModelFormula
from exactstat.web.commands import build_arguments
from exactstat.web.form import FieldError, RequestForm, attribute_errors_to
from exactstat.web.jobs.output import (
    JobOutput,
    attribute_to_named_option,
    build_output,
    get_alpha_option,
)


@dataclass(frozen=True)
class AnalysisMethod:
    """A public function, with the space-separated names of its layouts and of its options by type."""

    function: Callable[..., Result]
    layouts: str = ""
    text_options: str = ""
    list_options: str = ""
    flags: str = ""


ANALYSIS_METHODS = {
    "regress": AnalysisMethod(
        regress,
        layouts="cross_products",
        text_options="exclude weights robust ss compare select criterion enter remove calibrate family",
        list_options="test predict",
        flags="estimate_weights lack_of_fit diagnostics box_cox aic intervals matrices",
    ),
    "anova": AnalysisMethod(
        anova,
        layouts="wide blocks summary",
        text_options="exclude random ss compare factor by pairs control",
        list_options="test contrast block_factor",
        flags="effects restricted trend nonadditivity welch levene bartlett lack_of_fit diagnostics",
    ),
    "ttest": AnalysisMethod(ttest, layouts="wide summary statistics", text_options="null alternative"),
    "variance": AnalysisMethod(variance, text_options="null"),
    "estimable": AnalysisMethod(estimable, list_options="function"),
}
FORMULA_LAYOUTS = ("", "cross_products")


def run_analysis(form: RequestForm) -> JobOutput:
    name = form.get_choice("method", ANALYSIS_METHODS)
    method = ANALYSIS_METHODS[name]
    layout = form.get_choice("layout", method.layouts.split(), "")
    input_options: dict[str, Any] = get_alpha_option(form)
    options: dict[str, Any] = (
        form.get_nonempty(*method.text_options.split())
        | form.get_lists(*method.list_options.split())
        | form.get_flags(*method.flags.split())
    )
    if name == "ttest" and (variant := form.get_choice("samples", ["paired", "pooled", "welch"], "")):
        options[variant] = True

    if layout == "statistics":
        options |= form.get_nonempty("n", "mean", "sd", "variance") | input_options
        try:
            return build_output(form, ttest(**options), build_arguments(name, **options), name)
        except FieldError:
            raise
        except InputError as error:
            raise attribute_to_named_option(error, "n") from None

    data = get_data_upload(form)
    formula = [get_formula(form)] if layout in FORMULA_LAYOUTS else []
    input_options |= get_data_keywords(form) | ({layout: True} if layout else {})
    fit = partial(method.function, data, *formula, **input_options)
    try:
        result = fit(**options)
    except InputError as error:
        field = _find_failing_option(fit, options, str(error)) or infer_error_field(error)
        raise FieldError(field, str(error)) from None
    arguments = build_arguments(name, data.name, *formula, **input_options, **options)
    return build_output(form, result, arguments, f"{PurePath(data.name).stem}-{name}")


def get_data_keywords(form: RequestForm) -> dict[str, Any]:
    return form.get_nonempty(*DataKeywords.__annotations__)


def get_data_upload(form: RequestForm) -> Upload:
    return form.get_upload("data", "data.txt", "Paste cells from a spreadsheet, or choose a file.")


def get_formula(form: RequestForm) -> str:
    text = form.require_text("formula", "Give the columns their roles, or type a formula such as y ~ x.")
    with attribute_errors_to("formula"):
        ModelFormula.from_text(text, (), allows_no_response=True)
    return text


def infer_error_field(error: InputError) -> str:
    """Return "formula" if `error` ends in a caret marker or suggests a formula, and otherwise "data"."""
    return "formula" if str(error).endswith("^") or " ~ " in str(error) else "data"


def _find_failing_option(fit: Callable[..., Result], options: Mapping[str, Any], message: str) -> str | None:
    """Add `options` one at a time, and return the name of the first that reproduces `message`."""
    names = list(options)
    for count in range(len(names)):
        try:
            fit(**{name: options[name] for name in names[:count]})
        except InputError as error:
            if str(error) == message:
                return names[count - 1] if count else None
    return names[-1] if names else None
