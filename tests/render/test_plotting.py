from xml.etree import ElementTree

import numpy as np
import pytest

from exactstat.render.figures import Panel, Points, Segments
from tests.render.programs import require_dependencies
from tests.render.samples import make_panels


@pytest.fixture
def plotting():
    require_dependencies("matplotlib")
    from exactstat.render import plotting

    return plotting


def test_draw_panels_does_not_parse_labels_as_math(plotting):
    svg = ElementTree.fromstring(plotting.draw_panels(make_panels(), "svg"))
    labels = {element.text for element in svg.iterfind(".//{*}text")}
    assert {r"$\frac{price$", "$a$", "dose[low]", "_sales", "95% band", "x̄"} <= labels


def test_draw_panels_ignores_and_preserves_user_rc_params(plotting):
    import matplotlib

    expected = plotting.draw_panels(make_panels(), "svg")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        assert plotting.draw_panels(make_panels(), "svg") == expected
        assert matplotlib.rcParams["font.size"] == 30


def test_draw_panels_downsamples_large_layer_and_keeps_outlier(plotting):
    x, y = np.random.default_rng(1).normal(size=(2, 200_000))
    y[12345] = 80
    svg = plotting.draw_panels([Panel([Points(x, y), Segments(x, 0 * x, x, y / 2)])], "svg")
    assert len(svg) < 200_000
    assert b">80<" in svg
