"""The textbook data sets bundled with the package, each with its question and source."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

ANDERSON_CITATION = "Anderson, Sweeney and Williams, Statistics for Business and Economics"


@dataclass(frozen=True)
class DataSet:
    name: str
    topic: str
    question: str
    source: str
    command: Literal["regress", "anova"]
    formula: str
    options: Mapping[str, str] = field(default_factory=dict)

    @property
    def path(self) -> Path:
        return Path(__file__).with_name(f"{self.name}.csv")

    @property
    def command_line(self) -> str:
        """The shell command that reproduces the worked solution from a copy of the file."""
        options = "".join(f" --{option} {_quote_argument(value)}" for option, value in self.options.items())
        return f"exactstat {self.command} {self.path.name} {_quote_argument(self.formula)}{options} --steps"


def _quote_argument(argument: str) -> str:
    return f'"{argument}"' if " " in argument else argument


DATA_SETS = {
    data_set.name: data_set
    for data_set in (
        DataSet(
            "chemtech",
            "One-way ANOVA, with Fisher's LSD",
            "Three methods of assembly were each tried by five workers, and the units that each worker built "
            "in a week were counted. Does output depend on the method, and if so, which methods differ?",
            f"{ANDERSON_CITATION} (Chemitech)",
            "anova",
            "units ~ method",
            {"pairs": "lsd"},
        ),
        DataSet(
            "routes",
            "Randomized blocks, beside one-way",
            "Five bus drivers each drove four routes, and the trips were timed in minutes. Do the routes "
            "differ, once the differences between drivers are allowed for?",
            "Lind, Marchal and Wathen, Statistical Techniques in Business and Economics (WARTA)",
            "anova",
            "minutes ~ route + driver",
            {"compare": "minutes ~ route"},
        ),
        DataSet(
            "sales",
            "Simple linear regression",
            "Ten restaurants near colleges report their quarterly sales, in thousands of dollars, and the "
            "student population, in thousands. How well does the population predict the sales?",
            f"{ANDERSON_CITATION} (Armand's Pizza Parlors)",
            "regress",
            "sales ~ population",
        ),
        DataSet(
            "butler",
            "Multiple regression",
            "A trucking firm recorded the hours, the miles and the number of deliveries of ten trips. How "
            "does the time depend on the other two?",
            f"{ANDERSON_CITATION} (Butler Trucking)",
            "regress",
            "hours ~ miles + deliveries",
        ),
        DataSet(
            "string",
            "Regression on indicator variables",
            "Six pieces of string, two of each colour, were measured. Does the length depend on the colour? "
            "Orange is the reference.",
            "a classroom example from lecture notes on linear models",
            "regress",
            "length ~ C(colour, ref='Orange')",
        ),
    )
}
