"""The results of the methods of `LinearModel` for particular designs, trends and simple effects."""

from collections.abc import Sequence
from typing import overload

from exactstat.api.fields import Field, Number, ResultRow, RowMapping
from exactstat.api.parts import PartResult, SequencePartResult
from exactstat.api.rows import ContrastRow, MeanRow, PairRow, SourceRow
lazy from exactstat.linear.designs.effects import FactorialEffects
lazy from exactstat.linear.inference.comparisons import SimpleEffects


class EffectRow(ResultRow):
    """`estimate` is the mean at + minus the mean at −, over the `n` observations that do not confound it."""

    term = Field[str]()
    estimate = Field[Number]()
    ss = Field[Number]()
    aliases = Field[list[str]]()
    contrast = Field[Number]()
    n = Field[int]()
    std_error = Field[Number]()
    t = Field[Number]()
    p = Field[Number]()
    lower = Field[Number]()
    upper = Field[Number]()
    confounded_blocks = Field[list[str]]()


class LenthRow(ResultRow):
    """`active` has the terms whose effects are larger in size than `margin`."""

    pseudo_std_error = Field[Number]()
    df = Field[Number]()
    margin = Field[Number]()
    active = Field[list[str]]()


class TreatmentRow(ResultRow):
    """`block_total` is the sum of the totals of the blocks that hold the treatment."""

    level = Field[str]()
    total = Field[Number]()
    block_total = Field[Number]()
    adjusted_total = Field[Number]()
    effect = Field[Number]()
    adjusted_mean = Field[Number]()


class TrendRow(ResultRow):
    """`weights` and `estimate` are None for the joint test of the higher degrees."""

    source = Field[str]()
    weights = Field[list[Number] | None]()
    estimate = Field[Number | None]()
    df = Field[int]()
    ss = Field[Number]()
    f = Field[Number]()
    p = Field[Number]()


class SimpleEffectRow(ResultRow):
    """The test that the cell `means` at one `level` are equal, and the requested comparisons of them."""

    level = Field[str]()
    df = Field[int]()
    ss = Field[Number]()
    ms = Field[Number]()
    f = Field[Number]()
    p = Field[Number]()
    error_term = Field[str]()
    error_df = Field[int | Number]()
    means = Field(MeanRow.wrap_all)
    tests = Field(ContrastRow.wrap_all)
    trend = Field(TrendRow.wrap_all)
    pairs = Field(PairRow.wrap_all)


class NamedSequencePartResult[R: ResultRow](SequencePartResult[R]):
    """A sequence whose items are also selected by their field `_key_name`."""

    _key_name: str

    @overload
    def __getitem__(self, index: int | str) -> R: ...
    @overload
    def __getitem__(self, index: slice) -> list[R]: ...
    def __getitem__(self, index: int | str | slice) -> R | list[R]:
        if not isinstance(index, str):
            return super().__getitem__(index)
        return RowMapping[R]({getattr(row, self._key_name): row for row in self})[index]


class EffectsResult(NamedSequencePartResult[EffectRow]):
    """The effects, by index or by term. `lenth` is None if there are degrees of freedom for error."""

    _row_type, _key_name = EffectRow, "term"

    effects = Field(EffectRow.wrap_all)
    defining_relation = Field[list[str]]()
    resolution = Field[int | None]()
    confounded = Field[list[str]]()
    lenth = Field[LenthRow | None](lambda test: test and LenthRow(test))

    @property
    def _source(self) -> FactorialEffects:
        assert self._analysis.effects is not None
        return self._analysis.effects

    @property
    def _items(self) -> Sequence[object]:
        return self._source.effects


class IncompleteBlocksResult(PartResult):
    """`concurrence` is λ, and `std_error` is that of a difference of two adjusted means."""

    treatment_factor = Field[str]()
    block_factor = Field[str]()
    block_count = Field[int]()
    block_size = Field[int]()
    replication = Field[int]()
    concurrence = Field[int]()
    efficiency = Field[Number]()
    treatments = Field(TreatmentRow.wrap_all)
    adjusted_ss = Field[Number]()
    std_error = Field[Number]()

    @property
    def _source(self) -> object:
        return self._analysis.incomplete_blocks


class NonadditivityResult(PartResult):
    coefficient = Field[Number]()
    nonadditivity = Field(SourceRow)
    remainder = Field(SourceRow)
    error = Field(SourceRow)

    @property
    def _source(self) -> object:
        return self._analysis.nonadditivity


class TrendResult(NamedSequencePartResult[TrendRow]):
    """The trends, by index or by name: `trend["Linear"]`."""

    _row_type, _key_name = TrendRow, "source"

    @property
    def _source(self) -> object:
        return self._analysis.trend

    @property
    def _items(self) -> Sequence[object]:
        assert self._analysis.trend is not None
        return self._analysis.trend.components


class SimpleEffectsResult(NamedSequencePartResult[SimpleEffectRow]):
    """The simple effects of `factor`, by index or by the level of `by` as a string."""

    _row_type, _key_name = SimpleEffectRow, "level"

    factor = Field[str]()
    by = Field[str]()
    adjusted = Field[bool]()
    simple_effects = Field(SimpleEffectRow.wrap_all)

    @property
    def _source(self) -> SimpleEffects:
        assert self._analysis.simple_effects is not None
        return self._analysis.simple_effects

    @property
    def _items(self) -> Sequence[object]:
        return self._source.simple_effects
