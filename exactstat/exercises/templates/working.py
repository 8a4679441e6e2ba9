"""The worked solution of each part of a variant, without plots and without repeating a section."""

from collections.abc import Iterator, Sequence
from os import PathLike

from exactstat.arithmetic.value import Rational, Value
from exactstat.errors import format_list
from exactstat.exercises.generators.table_derivations import derive_answers
from exactstat.exercises.templates.quantities import CommandOutput, ResultCell
from exactstat.exercises.templates.variants import TemplateVariant, VariantPart
from exactstat.render.document import Block, Document, Figure, Heading, Paragraph, Strong
from exactstat.solutions.notation import read_notation
from exactstat.solutions.sections import WorkedSolution
from exactstat.solutions.solver_reports.path_renderer import PathRenderer
from exactstat.solutions.solver_reports.symbols import build_quantity_symbol

type NotationSource = str | PathLike[str] | None

# The section that works a cell, by its path without row names, its table, or its name in `solve`.
_SECTION_KEYS = {
    name: keys.split()
    for keys, names in {
        "means": "groups factors cells grand_mean",
        "sums": "mean_x mean_y Sxx Sxy sum_x sum_y sum_xx sum_xy sum_yy",
        "sums-of-squares": "table.ss",
        "df f-test": "table.df",
        "f-test": "table F MSR",
        "decision f-test": "table.p table.f_critical table.decision F_critical p_value",
        "coefficients": "coefficients.estimate XtX XtX_inverse Xty",
        "t-test": "coefficients",
        "fit effect-size": "r_squared adjusted_r_squared residual_sd r effect_sizes eta_squared",
        "prediction": "predictions margin mean_margin",
        "test contrasts": "tests",
        "diagnostics": "observations vif press durbin_watson correlations",
    }.items()
    for name in names.split()
}
_MODEL_SECTION_KEYS = frozenset(
    "model means sums sums-of-squares df f-test decision coefficients t-test fit effect-size".split()  # noqa: SIM905
)
_PREREQUISITE_KEYS = {
    "coefficients": ("sums",),
    "sums-of-squares": ("means", "sums"),
    "f-test": ("means", "sums", "sums-of-squares"),
    "effects": ("signs",),
}
_CLOSING_SECTION_KEYS = ("conditions", "proofs")


class WorkingBuilder:
    def __init__(self, variant: TemplateVariant, digits: int, notation: NotationSource) -> None:
        self._variant, self._digits, self._notation = variant, digits, notation
        self._shown_sections: list[tuple[Sequence[Block], str]] = []
        """The blocks of each section so far, and the label of the part that has it."""
        self._solutions: dict[CommandOutput, Document] = {}

    def build_working(self, part: VariantPart) -> list[Block]:
        output = part.output
        if output is None or output.build_steps is None:
            return []
        if part.given_cells and (blocks := self._derive_from_givens(part, output)):
            return blocks
        dataset = self._variant.find_dataset(part.source.settings)
        if dataset and dataset.generated and dataset.generated.givens:
            return []
        if output not in self._solutions:
            self._solutions[output] = output.build_steps(self._digits, self._notation)
        solution = self._solutions[output]
        if not isinstance(solution, WorkedSolution):
            blocks = list(_embed_blocks(solution.blocks))
            earlier_label = self._register_section(blocks, part.label)
            return [_refer_to_parts([earlier_label])] if earlier_label else blocks

        solution = solution.build_supplements(part.section_names)
        new_keys, earlier_labels = [], []
        asked_keys = _select_section_keys(part, solution.keys)
        prerequisite_keys = {*_PREREQUISITE_KEYS.get(key, ()) for key in asked_keys}
        for key in (key for key in solution.keys if key in asked_keys | prerequisite_keys):
            blocks = [*_embed_blocks(section.blocks) for section in solution.sections if section.key == key]
            if earlier_label := self._register_section(blocks, part.label):
                earlier_labels += [earlier_label] if key in asked_keys else []
            else:
                new_keys.append(key)
        blocks = [_refer_to_parts(earlier_labels)] if earlier_labels else []
        if new_keys:
            definitions = [*section.definitions for section in solution.sections]
            includes_model = self._register_section(definitions, part.label) is None
            blocks += _embed_blocks(solution.select_parts(new_keys, includes_model=includes_model).blocks)
        return blocks

    def _register_section(self, blocks: Sequence[Block], part_label: str) -> str | None:
        """Return the label of the part that already shows `blocks`, or else record that `part_label` does."""
        for shown_blocks, label in self._shown_sections:
            if shown_blocks == blocks:
                return label
        self._shown_sections.append((blocks, part_label))
        return None

    def _derive_from_givens(self, part: VariantPart, output: CommandOutput) -> list[Block]:
        """Work an incomplete table from its given cells. Return nothing unless they determine every blank."""
        givens = {
            cell.name: cell.value
            for cell in part.given_cells
            if cell.quantity and isinstance(cell.value, Rational)
        }
        answers = {item.cell.name: item.value for item in part.quantities if isinstance(item.value, Value)}
        if not output.models or not givens or len(answers) < len(part.quantities):
            return []
        paths = derive_answers(output.models[0], givens, answers, output.alpha) or ()
        notation = read_notation(self._notation)
        renderer = PathRenderer(lambda quantity: build_quantity_symbol(quantity, notation), self._digits)
        return list(renderer.render_paths(paths))


def _select_section_keys(part: VariantPart, available_keys: Sequence[str]) -> set[str]:
    keys = {*_find_section_keys(quantity.cell, available_keys) for quantity in part.quantities}
    return keys.union(part.section_names)


def _find_section_keys(cell: ResultCell, available_keys: Sequence[str]) -> list[str]:
    """Return the section that works `cell` or, if none is known, every section that an option added."""
    labels = cell.node.labels if cell.node else [cell.name]
    table_name = labels[0]
    default_keys = [table_name.replace("_", "-")]
    candidates = _SECTION_KEYS.get(f"{table_name}.{labels[-1]}") or _SECTION_KEYS.get(
        table_name, default_keys
    )
    keys = [key for key in candidates if key in available_keys]
    if keys:
        return keys if table_name == "tests" else keys[:1]
    if set(candidates) <= _MODEL_SECTION_KEYS:
        return []
    return [key for key in available_keys if key not in (*_MODEL_SECTION_KEYS, *_CLOSING_SECTION_KEYS)]


def _embed_blocks(blocks: Sequence[Block]) -> Iterator[Block]:
    """Drop the plots, which make a long key slow to write, and turn headings into run-in lines."""
    for block in blocks:
        if isinstance(block, Heading):
            is_numbered = isinstance(block.text, list) and str(block.text[0]).removesuffix(". ").isdigit()
            yield Paragraph(
                Strong(block.text[1:] if isinstance(block.text, list) and is_numbered else block.text)
            )
        elif not isinstance(block, Figure):
            yield block


def _refer_to_parts(labels: Sequence[str]) -> Block:
    return Paragraph(f"See the working of {format_list(f'({label})' for label in dict.fromkeys(labels))}.")
