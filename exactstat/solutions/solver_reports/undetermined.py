"""The list of undetermined quantities, and of the inputs that would determine them."""

from collections.abc import Iterable

from exactstat.errors import format_list
from exactstat.relations.problems.problem import AdditionalInput, ProblemSolution
from exactstat.relations.solver.network import Quantity
from exactstat.render.document import Block, ItemList, Text
from exactstat.solutions.displayed_values import format_inline

MAX_CHOICE_COUNT = 4


def render_undetermined(solution: ProblemSolution, digits: int) -> list[Block]:
    items: list[Text] = [f"{quantity.name} is {reason!r}." for quantity, reason in solution.undefined.items()]
    items += [
        [f"{quantity.name} is ±", format_inline(magnitude, digits), ". Nothing given settles its sign."]
        for quantity, magnitude in solution.magnitudes.items()
    ]

    additional_inputs = solution.additional_inputs
    if not solution.model.has_given("n#") and any(
        additional_input.choices[0].symbol == "n#" for additional_input in additional_inputs
    ):
        items.append("Give the sizes of the groups, as in n_per_group=5 or sizes=5,6,6.")
    else:
        items += [
            f"{'Then give' if index else 'Give'} {_describe_additional_input(additional_input)}."
            for index, additional_input in enumerate(additional_inputs)
        ]

    determinable = {*additional_input.determined for additional_input in additional_inputs}
    if remaining := [quantity for quantity in solution.undetermined if quantity not in determinable]:
        items.append(f"The givens do not settle {_join_names(remaining, 'or')}.")
    return [ItemList(items)] if items else []


def _describe_additional_input(additional_input: AdditionalInput) -> str:
    first, *alternatives = additional_input.choices[:MAX_CHOICE_COUNT]
    fragments = [first.name]
    if additional_input.count_range is not None:
        fragments.append(
            f"(rounding leaves it between {additional_input.count_range.low} "
            f"and {additional_input.count_range.high})"
        )
    if alternatives:
        fragments.append(f"(or {_join_names(alternatives, 'or')})")
    if determined := [quantity for quantity in additional_input.determined if quantity is not first]:
        fragments.append(f"to settle {_join_names(determined, 'and')}")
    return " ".join(fragments)


def _join_names(quantities: Iterable[Quantity], conjunction: str) -> str:
    return format_list((quantity.name for quantity in quantities), conjunction)
