"""The row types of results. Their attributes have the names of their JSON keys."""

from exactstat.api.fields import Field, Number, ResultRow


class CoefficientRow(ResultRow):
    """`lower` and `upper` are the ends of the confidence interval."""

    term = Field[str]()
    estimate = Field[Number]()
    std_error = Field[Number]()
    t = Field[Number]()
    p = Field[Number]()
    lower = Field[Number]()
    upper = Field[Number]()


class SourceRow(ResultRow):
    """A row of an ANOVA table. A cell that the table leaves blank is None."""

    source = Field[str]()
    df = Field[int]()
    ss = Field[Number]()
    ms = Field[Number | None]()
    f = Field[Number | None]()
    p = Field[Number | None]()
    error_term = Field[str | None]()
    error_df = Field[int | Number | None]()


class EffectSizeRow(ResultRow):
    source = Field[str]()
    eta_squared = Field[Number]()
    partial_eta_squared = Field[Number]()
    omega_squared = Field[Number]()


class GroupRow(ResultRow):
    level = Field[str]()
    n = Field[int]()
    mean = Field[Number]()
    variance = Field[Number]()
    sd = Field[Number]()


class HypothesisTestFields:
    """`estimate` and the fields after it are None unless `df` is 1."""

    hypothesis = Field[str]()
    alternative = Field[str]()
    df = Field[int]()
    ss = Field[Number]()
    f = Field[Number]()
    p = Field[Number]()
    estimate = Field[Number | None]()
    null_value = Field[Number | None]()
    std_error = Field[Number | None]()
    t = Field[Number | None]()
    lower = Field[Number | None]()
    upper = Field[Number | None]()


class ContrastRow(ResultRow, HypothesisTestFields):
    pass


class PairRow(ResultRow):
    """`difference` is the mean of `first` minus that of `second`."""

    first = Field[str]()
    second = Field[str]()
    difference = Field[Number]()
    std_error = Field[Number]()
    t = Field[Number]()
    df = Field[Number]()
    lower = Field[Number | None]()
    upper = Field[Number | None]()
    p = Field[Number]()
    significant = Field[bool | None]()


class MeanRow(ResultRow):
    """Means that share one of their `letters` do not differ significantly."""

    level = Field[str]()
    n = Field[int]()
    mean = Field[Number]()
    std_error = Field[Number]()
    lower = Field[Number]()
    upper = Field[Number]()
    letters = Field[str | None]()


class ObservationRow(ResultRow):
    """`observation` counts from 1, and `row` is the line in the file."""

    observation = Field[int]()
    row = Field[int]()
    observed = Field[Number]()
    fitted = Field[Number]()
    residual = Field[Number]()
    leverage = Field[Number]()
    standardized = Field[Number]()
    studentized = Field[Number]()
    cooks_distance = Field[Number]()
    dffits = Field[Number]()


class CorrelationRow(ResultRow):
    first = Field[str]()
    second = Field[str]()
    r = Field[Number]()
    t = Field[Number]()
    p = Field[Number]()
    high = Field[bool]()


class CutoffRow(ResultRow):
    """`observations` are those whose `statistic` exceeds `cutoff` in absolute value."""

    statistic = Field[str]()
    rule = Field[str]()
    cutoff = Field[Number]()
    observations = Field[list[int]]()


class FindingRow(ResultRow):
    """A printed number that the other numbers contradict."""

    line = Field[int]()
    printed = Field[str]()
    verdict = Field[str]()
    expected = Field[Number | None]()
    reason = Field[str]()
    rivals = Field[list[str]]()
    path = Field[str]()


class UncheckedRow(ResultRow):
    line = Field[int]()
    text = Field[str]()
    reason = Field[str]()
    count = Field[int]()


class BlankRow(ResultRow):
    """`low` and `high` bound the values that rounding allows. `reason` is set if the blank is unfilled."""

    line = Field[int]()
    marker = Field[str]()
    quantity = Field[str | None]()
    text = Field[str | None]()
    value = Field[Number | None]()
    low = Field[Number | None]()
    high = Field[Number | None]()
    reason = Field[str | None]()


class GivenSuggestionRow(ResultRow):
    """`text` is a given block to paste at `line`."""

    path = Field[str]()
    line = Field[int]()
    heading = Field[str]()
    text = Field[str]()


class FileErrorRow(ResultRow):
    path = Field[str]()
    error = Field[str]()
