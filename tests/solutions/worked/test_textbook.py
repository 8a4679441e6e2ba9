"""Compare the bundled examples with independently computed reference answers."""

import pytest

import exactstat as es
from exactstat.api.examples import example
from tests.solutions.worked.calculator import check_document, format_chain, iterate_chains

ANSWERS = {
    "chemtech": {
        "SSTR": "520",
        "SSE": "340",
        "F =": "156/17 ≈ 9.17647",
        "F_(0.05, 2, 12)": "3.88529",
        "p = P": "0.00381841",
        "SE": "√(34/3) ≈ 3.36650",
        "LSD": "7.33498",
        "d ± LSD ≈ 14": "(6.66502, 21.3350)",
    },
    "routes": {
        "SSTR": "72.8",
        "SSBL": "119.7",
        "SSE =": "36.7",
        "F_route": "2912/367 ≈ 7.93460",
        "F_driver": "3591/367 ≈ 9.78474",
        "F_(0.05, 4, 12)": "3.25917",
        "η²": "182/573 ≈ 0.317627",
    },
    "sales": {
        "b₁ =": "2840/568 = 5",
        "b₀ =": "60",
        "R² =": "14200/15730 = 1420/1573 ≈ 0.902734",
        "SE(b₀)": "√(12087/142) ≈ 9.22603",
        "t =": "√(11360/153) ≈ 8.61675",
        "b₁ ±": "(3.66191, 6.33809)",
        "r =": "√(1420/1573) ≈ 0.950123",
    },
    "butler": {
        "b₀ =": "−40273/46360 ≈ −0.868701",
        "b₂ =": "4281/4636 ≈ 0.923425",
        "SSR": "5007009/231800 ≈ 21.6006",
        "F =": "32.8784",
        "SE(b₂)": "0.221113",
        "R²_adj": "0.876300",
    },
    "string": {
        "X′X": "[6, 2, 2; 2, 2, 0; 2, 0, 2]",
        "(X′X)⁻¹": "(1/2)[1, −1, −1; −1, 2, 1; −1, 1, 2]",
        "X′y": "[93; 59; 14]",
        "b₁ =": "39/2 = 19.5",
        "F =": "1791/17 ≈ 105.353",
    },
}


def render_text(document):
    return " ".join(str(document).replace("│", " ").split())


@pytest.mark.parametrize("name", ANSWERS)
def test_example_matches_reference_answers(name):
    document = example(name).steps()
    lines = [format_chain(chain) for chain in iterate_chains(document.blocks)]
    for prefix, suffix in ANSWERS[name].items():
        assert next(line for line in lines if line.startswith(prefix)).endswith(f" {suffix}")
    assert check_document(document) > 20


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("chemtech", "the mean of units is higher for A than for C, and for B than for C."),
        ("chemtech", "so A and B are not shown to differ."),
        ("sales", "for each extra unit of population, the estimated mean of sales is 5 higher."),
        ("sales", "accounts for about 90.3% of the variation in sales"),
        ("butler", "is about 0.923425 higher, with the other predictors held fixed."),
        ("string", "where colour is Pink rather than Orange, the estimated mean of length is 3 lower."),
        ("string", "do not give enough evidence that the coefficient of colour[Pink] is not 0"),
    ],
)
def test_example_contains_expected_interpretation(name, sentence):
    assert sentence in render_text(example(name).steps())


def test_solution_from_group_summaries_matches_reference():
    groups = {
        "n": [10585, 14030, 4917],
        "mean": ["212.96", "147.06", "126.55"],
        "sd": ["135.47", "120.67", "113.98"],
    }
    text = render_text(es.anova(groups, summary=True).steps())
    for expected in ("= 462384529.4301", "≈ 1148.90", "≈ 3.17017 × 10⁻⁴⁸¹", "taken at face value"):
        assert expected in text


def test_routes_example_does_not_reject_without_blocks():
    text = render_text(es.anova(example("routes").path, "minutes ~ route").steps())
    assert "F ≈ 2.48252 is below F_(0.05, 3, 16) ≈ 3.23887, so do not reject H₀" in text
    assert "That does not prove the null hypothesis" in text


@pytest.mark.parametrize("name", ANSWERS)
def test_audit_of_example_has_no_findings(name, tmp_path):
    example(name).save(tmp_path / "key.md")
    audit = es.audit(tmp_path / "key.md").to_dict()
    assert audit["findings"] == []
    assert audit["checked"] > 50
