"""Select the standard hypotheses of a model that a relation may rest on, such as an intercept."""

import re
from dataclasses import dataclass
from functools import cached_property

from exactstat.proofs.frontend.inference.conventions import Option, find_cue
from exactstat.proofs.frontend.inference.elaboration import Closure
from exactstat.proofs.frontend.inference.environment import Environment
from exactstat.proofs.frontend.inference.models import InferredModel
from exactstat.proofs.frontend.links import Link

RECENT_SENTENCE_COUNT = 12
# After this many proofs under one option or convention, the page is taken to keep to it.
MIN_SUPPORT_COUNT = 2

_CONSTRAINT = re.compile(r"(sum )+(n_\w )?(alpha|tau|beta)_\w+ = 0")


@dataclass
class OptionSelector:
    """`closure` declares the names of `link`, which `has_estimate` if it marks one with a hat."""

    environment: Environment
    link: Link
    model: InferredModel
    closure: Closure
    has_estimate: bool

    def is_relevant(self, option: Option) -> bool:
        names = self.link.collect_names(self.environment.page)
        bases = {use.name.base for use in names.uses}
        is_random = self.closure.variant.is_random
        match option.name:
            case "optimum":
                has_true_parameter = {self.model.bindings["eps"], "beta"} <= bases
                return not (
                    is_random or self.has_estimate or has_true_parameter or "derivative" in names.functions
                )
            case "null":
                return is_random or self._mentions_null
            case "constraint":
                return is_random or any(item.origin == "usage" for item in self.closure.declarations)
            case "centred" if (
                self.model.kind == "simple" and self.model.bindings["y"] == "Y" and "y" in bases
            ):
                # Econometrics texts write y_i for Y_i less its mean.
                return True
        return not option.mention or self._is_mentioned(option)

    def is_stated(self, option: Option) -> bool:
        formula = self.link.formula
        match option.name:
            case "optimum":
                return bool(find_cue("solves", formula.section.get_prose(formula.position + 1)))
            case "null":
                return bool(option.stated) and self._mentions_null
            case "constraint" if option is next(
                item for item in self.model.template.options if item.name == option.name
            ):
                return any(
                    _CONSTRAINT.match(other.signature)
                    for other in self.environment.page.formulas
                    if other is not formula
                )
        return False

    @cached_property
    def _mentions_null(self) -> bool:
        return bool(find_cue("null", self._get_prose(1, 0))) or any(
            "H" in item.text for item in self.link.annotations
        )

    def _is_mentioned(self, option: Option) -> bool:
        """Whether recent prose mentions `option`, or earlier steps keep needing it."""
        is_recent = re.search(option.mention, self._get_prose(RECENT_SENTENCE_COUNT, 1))
        return bool(is_recent) or self.environment.support[option.wording] >= MIN_SUPPORT_COUNT

    def _get_prose(self, before_count: int, after_count: int) -> str:
        position = self.link.formula.position
        return " ".join(
            self.environment.page.sentences[max(0, position - before_count) : position + after_count + 1]
        )
