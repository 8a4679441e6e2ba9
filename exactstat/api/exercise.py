"""The public function `exercise`, which makes the variants of a built-in exercise or of a template."""

import re
import secrets
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, overload

from exactstat.api.fields import Number, RowMapping
from exactstat.api.result import REPORT_DIGITS, Recomputable, WorkedResult
from exactstat.api.templates import open_exercise, resolve_seed, run_template_command
from exactstat.arithmetic.rounding import check_digits
from exactstat.arithmetic.value import Value
from exactstat.errors import InputError
from exactstat.exercises.generators.incomplete_tables import verify_givens
from exactstat.exercises.specification import MAX_VARIANT_COUNT, parse_integer_option
from exactstat.exercises.templates import documents
from exactstat.exercises.templates.datasets import VariantData, load_variant_data
from exactstat.exercises.templates.model import Template
from exactstat.exercises.templates.quantities import DECISION, REJECT
from exactstat.exercises.templates.variants import TemplateVariant
from exactstat.exercises.templates.working import NotationSource
from exactstat.inputs import resolve_input_paths
from exactstat.render.display import Displayable
from exactstat.render.files import infer_format, write_atomically
lazy from exactstat.exercises.templates.quizzes import build_quiz_questions
lazy from exactstat.render.document import Document
lazy from exactstat.render.formats import moodle, qti1, qti2

# Too many seeds to search, and few enough digits to copy from a key.
RANDOM_SEED_LIMIT = 10**12

# The names in `solve` that `answers` has for a built-in kind, whether or not its sheet asks for them.
_STANDARD_NAME = re.compile(
    r"[nkbsrt]|(?:block_)?mean[0-9]+|grand_mean|mean_[xy]|df_[a-z]+|predictors|(?:SS|MS)[A-Z]+|Sx[xy]|b[0-9]"
    r"|F(?:_critical|_blocks)?|p_value|R2"
)


def exercise(
    kind: str | PathLike[str] | Template,
    *,
    count: int | str = 1,
    seed: int | str | None = None,
    conclusion: str | None = None,
    alpha: Any = None,
    groups: int | str | Sequence[str] | None = None,
    size: int | str | Sequence[int] | None = None,
    order: str | None = None,
    predictors: int | str | Sequence[str] | None = None,
    slopes: str | Sequence[str] | None = None,
    factors: int | str | Sequence[str] | Mapping[str, int | Sequence[str]] | None = None,
    significant: str | Sequence[str] | None = None,
    model: str | None = None,
    range: str | tuple[int, int] | None = None,
    x_range: str | tuple[int, int] | None = None,
    story: str | None = None,
    response: str | None = None,
    factor: str | None = None,
    block: str | None = None,
) -> ExerciseSetResult:
    """Make `count` variants of `kind`: a built-in kind such as "one-way", or the path of a template.

    The keywords are the command's options. Equal arguments give equal variants on every machine. Without
    `seed`, a random one is drawn, which is the result's `seed`.

    >>> quiz = exercise("one-way", count=3, conclusion="reject")
    >>> len(quiz), quiz[0].answers["SSE"].is_integer
    (3, True)
    """
    options = {
        "conclusion": conclusion,
        "alpha": alpha,
        "groups": groups,
        "size": size,
        "order": order,
        "predictors": predictors,
        "slopes": slopes,
        "factors": factors,
        "significant": significant,
        "model": model,
        "range": range,
        "x_range": x_range,
        "story": story,
        "response": response,
        "factor": factor,
        "block": block,
    }
    variant_count = parse_integer_option(count, "--count", 1, MAX_VARIANT_COUNT)
    with open_exercise(kind, options) as template:
        return _instantiate_set(template, variant_count, seed)


def _instantiate_set(template: Template, count: int, seed: int | str | None) -> ExerciseSetResult:
    if not template.is_random and count > 1:
        raise InputError(
            f"--count is {count}, but the data of {template.name} are fixed, so it has one variant. "
            "Add sample to its header, or use generate."
        )
    parsed_seed = resolve_seed(template, seed)
    is_seed_drawn = parsed_seed is None and template.is_random
    if parsed_seed is None:
        parsed_seed = secrets.randbelow(RANDOM_SEED_LIMIT)
    variant_data = load_variant_data(template, parsed_seed, count)
    return ExerciseSetResult(
        template, variant_data, parsed_seed if template.is_random else None, is_seed_drawn
    )


class ExerciseVariantResult(Recomputable, Displayable):
    """One variant, displayed as its question. `data` and `formula` are those of its first analysis."""

    def __init__(self, exercises: ExerciseSetResult, index: int) -> None:
        self._variant = variant = exercises._variants[index]
        part = next((part for part in variant.parts if part.output), variant.parts[0])
        dataset = variant.find_dataset(part.source.settings)
        quantities = [*part.quantities for part in variant.parts]
        self._answers = {
            quantity.column: quantity.value for quantity in quantities if isinstance(quantity.value, Value)
        }
        if variant.template.is_bundled and (output := part.output):
            names = filter(_STANDARD_NAME.fullmatch, output.list_names())
            self._answers = {name: output.get_value(name) for name in names} | self._answers
        self.formula: str | None = part.output.record.get("formula") if part.output else None
        self.data = {name: list(cells) for name, cells in dataset.cells.items()} if dataset else {}
        self.answers = RowMapping[Number](self._answers)
        self.decisions = {
            quantity.column: quantity.value for quantity in quantities if isinstance(quantity.value, str)
        }
        """The answers that are words, such as "do not reject"."""
        decision = self.decisions.get(DECISION)
        self.conclusion = decision and ("reject" if decision == REJECT else "retain")
        """"reject" or "retain", if the variant asks for one `decision`, and otherwise None."""
        self.givens = list(dataset.generated.givens) if dataset and dataset.generated else []
        """For an incomplete table, the names of the cells that are filled in."""

    def _build_record(self) -> dict[str, Any]:
        return {
            "formula": self.formula,
            "data": self.data,
            "answers": self._answers,
            "decisions": self.decisions,
            "conclusion": self.conclusion,
            "givens": self.givens,
            "parts": [
                {
                    "label": part.label,
                    "marks": float(part.marks),
                    "columns": [quantity.column for quantity in part.quantities],
                }
                for part in self._variant.parts
            ],
        }

    def _build_display(self) -> Document:
        return documents.build_question_sheet([self._variant], REPORT_DIGITS, None)


class ExerciseSetResult(WorkedResult, Sequence[ExerciseVariantResult]):
    """A sequence of variants. `report()` is the question sheet, and `steps()` is the key with worked
    solutions. `seed` is None if the data are fixed.
    """

    def __init__(
        self, template: Template, variant_data: Sequence[VariantData], seed: int | None, is_seed_drawn: bool
    ) -> None:
        self.seed, self._is_seed_drawn = seed, is_seed_drawn
        self._template = template
        self._variants = [
            TemplateVariant(template, number, datasets, run_template_command)
            for number, datasets in enumerate(variant_data, 1)
        ]
        self._input_paths = resolve_input_paths(
            template.path, *(dataset.path for dataset in variant_data[0].values())
        )
        for variant in self._variants:
            _verify_incomplete_tables(variant)
        # Rendering finds the errors in the author's text, before any file is written.
        documents.VariantRenderer(self._variants[0], REPORT_DIGITS, None).render_items()

    def __len__(self) -> int:
        return len(self._variants)

    @overload
    def __getitem__(self, index: int) -> ExerciseVariantResult: ...
    @overload
    def __getitem__(self, index: slice) -> list[ExerciseVariantResult]: ...
    def __getitem__(self, index: int | slice) -> ExerciseVariantResult | list[ExerciseVariantResult]:
        if isinstance(index, slice):
            return [ExerciseVariantResult(self, row_index) for row_index in range(len(self))[index]]
        return ExerciseVariantResult(self, index)

    def sheet(self, notation: NotationSource = None, *, digits: int = REPORT_DIGITS) -> Document:
        """Return the questions without answers."""
        document = documents.build_question_sheet(self._variants, check_digits(digits), notation)
        return self._attach_inputs(document, notation)

    def key(
        self, digits: int = REPORT_DIGITS, notation: NotationSource = None, *, steps: bool = False
    ) -> Document:
        """Return the questions with answers and, if `steps` is true, worked solutions."""
        document = documents.build_answer_key(
            self._variants, self.seed, check_digits(digits), notation, steps
        )
        return self._attach_inputs(document, notation)

    def scheme(self, digits: int = REPORT_DIGITS, notation: NotationSource = None) -> Document:
        """Return the marking scheme: each answer with its tolerance and its marks."""
        document = documents.build_marking_scheme(self._variants, self.seed, check_digits(digits), notation)
        return self._attach_inputs(document, notation)

    def to_moodle(self, digits: int = REPORT_DIGITS, notation: NotationSource = None) -> str:
        """Return Moodle XML with one question per variant, whose feedback is the worked solution."""
        category = documents.format_title(self._template) + (
            "" if self.seed is None else f" (seed {self.seed})"
        )
        return moodle.write_quiz(
            category, build_quiz_questions(self._variants, check_digits(digits), notation)
        )

    def to_qti(
        self,
        digits: int = REPORT_DIGITS,
        notation: NotationSource = None,
        *,
        version: Literal["1.2", "2.1"] = "1.2",
    ) -> bytes:
        """Return a zip archive in QTI `version` "1.2", for Canvas, or "2.1"."""
        if version not in ("1.2", "2.1"):
            raise InputError(f'version must be "1.2" or "2.1", not {version!r}.')
        questions = build_quiz_questions(self._variants, check_digits(digits), notation)
        if version == "1.2":
            return qti1.write_quiz(questions)
        return qti2.write_quiz(documents.format_title(self._template), questions)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the sheet, the JSON or, for a `path` in .xml or .zip, the Moodle or the QTI 1.2 quiz."""
        if (format := infer_format(path)) in ("xml", "qti"):
            write_atomically(
                path, self.to_qti() if format == "qti" else self.to_moodle().encode(), self._input_paths
            )
        else:
            super().save(path)

    def _build_record(self) -> Mapping[str, Any]:
        return {"seed": self.seed, "exercises": [variant._build_record() for variant in self]}

    def _build_report(self, digits: int) -> Document:
        return self.sheet(digits=digits)

    def _build_steps(self, digits: int, notation: NotationSource) -> Document:
        return self.key(digits, notation, steps=True)


def _verify_incomplete_tables(variant: TemplateVariant) -> None:
    for part in variant.parts:
        dataset = variant.find_dataset(part.source.settings)
        if part.given_cells and part.output and dataset and dataset.generated and not part.source.given_names:
            verify_givens(part.output.models[0], dataset.generated.givens, part.output.get_value)
