import numpy as np
import pytest
from scipy import stats

from exactstat import InputError, exercise


def decompose_responses(variant, shape, is_nested):
    """Return the effects of each term, by the axes over which they sum to 0. The last is the replicate."""
    components = {(): np.array(list(variant.data.values())[-1], float).reshape(shape)}
    for axis in reversed(range(len(shape))):
        for axes, component in list(components.items()):
            if not axes or not (is_nested or len(shape) - 1 in axes):
                components[axes] = np.broadcast_to(component.mean(axis, keepdims=True), shape)
                components[axis, *axes] = component - components[axes]
    return components


def compute_mean_square(components, axes, shape, is_nested):
    outer_axes = range(axes[0]) if is_nested or axes == (len(shape) - 1,) else ()
    df = np.prod([shape[axis] - 1 for axis in axes] + [shape[axis] for axis in outer_axes])
    return (components[axes] ** 2).sum() / df, df


@pytest.mark.parametrize(
    ("kind", "options", "shape", "significant_axes"),
    [
        ("factorial", {"significant": "B:A"}, (2, 3, 3), [(0, 1)]),
        ("factorial", {"factors": "3x2x2", "size": 2, "significant": "A,C"}, (3, 2, 2, 2), [(0,), (2,)]),
        ("two-level", {"significant": "A,B,A:B"}, (2, 2, 2, 2), [(0,), (1,), (0, 1)]),
        ("nested", {"significant": "A"}, (3, 4, 3), [(0,)]),
        ("nested", {"factors": "2x3x2", "size": 2, "significant": "B"}, (2, 3, 2, 2), [(1,)]),
    ],
)
def test_generated_design_has_integer_effects_and_requested_decisions(kind, options, shape, significant_axes):
    is_nested, error_axes = kind == "nested", (len(shape) - 1,)
    for variant in exercise(kind, count=5, seed=2, **options):
        components = decompose_responses(variant, shape, is_nested)
        assert all(np.allclose(component, np.round(component)) for component in components.values())
        for axes in components.keys() - {(), error_axes}:
            ms, df = compute_mean_square(components, axes, shape, is_nested)
            denominator_axes = (axes[0] + 1,) if is_nested else error_axes
            ms_error, df_error = compute_mean_square(components, denominator_axes, shape, is_nested)
            p = stats.f.sf(ms / ms_error, df, df_error)
            assert p <= 0.05 / 3 if axes in significant_axes else p >= 0.15
            term = ":".join("ABC"[axis] for axis in (range(axes[0] + 1) if is_nested else axes))
            assert float(variant.answers[f"table[{term}].f"]) == pytest.approx(ms / ms_error)
            assert variant.decisions[f"table[{term}].decision"] == ("reject" if p < 0.05 else "do not reject")


@pytest.mark.parametrize(("factor_count", "df_error"), [(3, 4), (4, 5)])
def test_unreplicated_design_pools_interactions(factor_count, df_error):
    for variant in exercise("two-level", factors=factor_count, size=1, significant="A,B", count=3, seed=1):
        assert variant.answers["df_error"] == df_error
        rejected = [name for name, decision in variant.decisions.items() if decision == "reject"]
        assert rejected == ["table[A].decision", "table[B].decision"]


@pytest.mark.parametrize("size", [1, 2])
def test_two_level_effect_is_high_mean_minus_low_mean(size):
    (variant,) = exercise("two-level", factors="heat=low/high,time,speed", size=size, seed=1)
    responses, is_high = np.array(variant.data["y"], int), np.array(variant.data["heat"]) == "high"
    assert variant.answers["effects[heat].estimate"] == int(
        responses[is_high].mean() - responses[~is_high].mean()
    )


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("one-way", {"size": "4,5,6", "order": "B < A = C"}),
        ("blocks", {"order": "C = A > B"}),
        ("factorial", {"factors": "g=A/B/C,h", "order": "B<A=C"}),
    ],
)
def test_means_have_requested_order(kind, options):
    for variant in exercise(kind, count=8, seed=1, **options):
        levels, *_, responses = map(np.array, variant.data.values())
        a, b, c = (responses[levels == level].astype(int).mean() for level in "ABC")
        assert b < a == c


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("one-way", {"order": "A < B"}, "--order takes .* each of A, B and C once"),
        ("regression", {"order": "increasing"}, "--order does not apply"),
        ("factorial", {"groups": 3}, "--groups does not apply to a factorial exercise"),
        ("factorial", {"factors": "1"}, "--factors takes a whole number from 2 to 5"),
        ("factorial", {"factors": "10x10"}, "300 observations"),
        ("factorial", {"significant": "D"}, "--significant cannot be 'D'"),
        ("two-level", {"factors": "2x3"}, "gives B 3 levels"),
        ("nested", {"size": 1}, "--size"),
        ("factorial", {"range": "1..3", "conclusion": "reject"}, "Widen --range"),
    ],
)
def test_invalid_design_raises_error_naming_option(kind, options, message):
    with pytest.raises(InputError, match=message):
        exercise(kind, seed=1, **options)
