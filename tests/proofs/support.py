"""Build and check test derivations from given lines and formulas."""

from functools import cache
from pathlib import Path

from exactstat.documents.parser import parse_document
from exactstat.proofs.checker import check_document
from exactstat.proofs.frontend.derivation import parse_derivation

CLAIM_PATHS = sorted((Path(__file__).parent / "claims").glob("*.md"))

LINEAR_MODEL_GIVENS = r"""
Z : matrix(m, k), full column rank
\theta : vector(k)
\tau : real, positive
\epsilon : random vector(m), normal, mean 0, variance \tau^2 I
u := Z \theta + \epsilon
P := Z (Z'Z)^-1 Z'
b := (Z'Z)^-1 Z'u
r := u - P u
"""

ONE_WAY_GIVENS = r"""
x_{ij} : real for i = 1..g, j = 1..m_i
M := \sum_i m_i
\bar x_{i.} := \frac{1}{m_i} \sum_j x_{ij}
\bar x_{..} := \frac{1}{M} \sum_i \sum_j x_{ij}
"""


def build_document(givens, *displays):
    lines = "\n".join(line.strip() for line in givens.strip().replace("; ", "\n").split("\n"))
    return f"```given\n{lines}\n```\n" + "".join(f"$$ {display} $$\n" for display in displays)


def parse_displays(givens, *displays):
    return parse_derivation(build_document(givens, *displays), "notes.md")


def check_text(text, name="notes.md", **options):
    return check_document(parse_document(text, name), **options)


def list_findings(givens, *displays):
    return check_text(build_document(givens, *displays), is_strict=True).findings


def list_verdicts(givens, *displays):
    return [finding.verdict for finding in list_findings(givens, *displays)]


@cache
def parse_true_claims(path):
    return parse_derivation(path.read_text(encoding="utf-8"), path.name)


def iterate_unconditional_steps(path):
    """Yield (givens, statement) for each step in `path` whose block has no premise."""
    for block in parse_true_claims(path).blocks:
        if not any(step.is_premise for step in block.steps):
            yield from ((block.givens, step.statement) for step in block.steps)
