"""Mutate true claims. Every mutant that the kernel accepts must hold on exact instances.

The search receives no instances, so only the kernel prevents a false proof.
"""

import os
import re
from contextlib import suppress
from random import Random

import pytest

from exactstat.errors import InputError
from exactstat.proofs.core.kernel.claims import InvalidCertificateError
from exactstat.proofs.core.kernel.kernel import Kernel
from exactstat.proofs.core.work import BudgetExceededError, UnsupportedExpressionError, limit_work
from exactstat.proofs.frontend.derivation import parse_derivation
from exactstat.proofs.refuter.failures import find_statement_failure
from exactstat.proofs.refuter.generator import InstanceGenerator
from exactstat.proofs.search.prover import Prover, UnprovedGoalError
from tests.proofs.support import CLAIM_PATHS

ROUND_COUNT = int(os.environ.get("EXACTSTAT_ROUNDS", "1"))

FORMULA_MUTATIONS = [
    (" - ", " + "),
    (r" \+ ", " - "),
    ("'", ""),
    (r"\^\{-1\}", ""),
    (r"\^2", ""),
    (r"\\le", "<"),
    (r"\\ge", ">"),
    (r"\\le", r"\ge"),
    (r"- 1\b", "- 2"),
    (r"- k\b", "- k + 1"),
    ("_i", "_j"),
    (r"\\bar ", ""),
    (r"\^\+", "^-"),
    (r"\\log", r"\exp"),
    (r"\\det", "tr"),
    (r"\\lambda\)", r"3 \lambda)"),
]
REMOVABLE_HYPOTHESES = [
    r", (full column rank|with intercept|symmetric|positive( definite)?|nonzero|normal|invertible)",
    r"assume .*",
]


def generate_mutants(path, random):
    """Yield documents with one display of `path` and its givens, with one formula edit or hypothesis
    removed.
    """
    text = path.read_text(encoding="utf-8")
    displays = list(re.finditer(r"\$\$.*?\$\$", text, re.DOTALL))
    for display in random.sample(displays, min(len(displays), max(10, len(displays) // 3) * ROUND_COUNT)):
        prefix = re.sub(
            r"\$\$.*?\$\$|\\begin\{align.*?\\end\{align\*\}", "", text[: display.start()], flags=re.DOTALL
        )
        section_offset = prefix.rindex("\n## ") if "\n## " in prefix else 0
        edits = [
            (len(prefix) + match.start(), len(match[0]), replacement)
            for pattern, replacement in FORMULA_MUTATIONS
            for match in re.finditer(pattern, display[0])
        ]
        edits += [
            (match.start(), len(match[0]), "")
            for pattern in REMOVABLE_HYPOTHESES
            for match in re.finditer(pattern, prefix)
            if match.start() > section_offset
        ]
        source = prefix + display[0]
        for start, length, replacement in random.sample(edits, min(ROUND_COUNT, len(edits))):
            yield source[:start] + replacement + source[start + length :]


@pytest.mark.parametrize("path", CLAIM_PATHS, ids=lambda path: path.stem)
def test_kernel_accepts_no_refuted_mutant(path):
    proved_count = refuted_count = 0
    for text in generate_mutants(path, Random(path.name)):
        try:
            [block] = parse_derivation(text, "mutant").blocks
        except InputError:
            continue
        prover, kernel, instances = (
            Prover(block.givens, []),
            Kernel(block.givens),
            InstanceGenerator(block.givens),
        )
        for statement in (step.statement for step in block.steps if step.statement):
            proof = None
            with (
                suppress(
                    UnprovedGoalError,
                    UnsupportedExpressionError,
                    BudgetExceededError,
                    InvalidCertificateError,
                ),
                limit_work(25_000),
            ):
                proof = kernel.check_certificate(statement, prover.find_certificate(statement))
            failures = []
            for instance in [
                *instances.typical,
                *(i for i, _ in zip(instances.iterate_smallest_first(), range(12), strict=False)),
            ]:
                with suppress(UnsupportedExpressionError, BudgetExceededError), limit_work(20_000):
                    failures.append(find_statement_failure(statement, instance))
            assert not (proof and any(failures)), text
            proved_count += bool(proof)
            refuted_count += any(failures)
    assert proved_count >= 3
    assert refuted_count >= 3
