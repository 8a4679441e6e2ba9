"""The scenario of an exercise: its description, and the names and units of its variables."""

import re
from dataclasses import dataclass

from exactstat.arithmetic.parsing import quote_text
from exactstat.errors import InputError, suggest_choices

MAX_NAME_LENGTH = 60
MAX_STORY_LENGTH = 2000


@dataclass(frozen=True)
class StoryVariable:
    name: str
    unit: str = ""

    @classmethod
    def parse_label(cls, text: str, option: str) -> StoryVariable:
        """Parse `text` such as `height` or `height (cm)`. Errors name `option`."""
        text = normalize_label(text, option)
        match = re.fullmatch(r"(.+?) ?\((.+)\)", text)
        return cls(match[1], match[2]) if match else cls(text)

    def __str__(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def formula_name(self) -> str:
        return self.name if re.fullmatch(r"[A-Za-z]\w*", self.name, re.ASCII) else f"`{self.name}`"


@dataclass(frozen=True)
class Story:
    description: str
    response: StoryVariable = StoryVariable("y")
    factor: StoryVariable = StoryVariable("group")
    block: StoryVariable = StoryVariable("block")
    predictors: tuple[StoryVariable, ...] = (StoryVariable("x1"), StoryVariable("x2"))


STORIES = {
    "garden": Story(
        "A market gardener weighed the tomatoes picked from each of several plots.",
        StoryVariable("harvest", "kg"),
        StoryVariable("fertiliser"),
        StoryVariable("field"),
        (StoryVariable("water", "litres a day"), StoryVariable("compost", "kg")),
    ),
    "workshop": Story(
        "A workshop counted the parts finished in each of several shifts.",
        StoryVariable("output", "parts"),
        StoryVariable("method"),
        StoryVariable("operator"),
        (StoryVariable("training", "hours"), StoryVariable("experience", "months")),
    ),
    "delivery": Story(
        "A courier timed several delivery rounds.",
        StoryVariable("time", "minutes"),
        StoryVariable("route"),
        StoryVariable("driver"),
        (StoryVariable("distance", "km"), StoryVariable("stops")),
    ),
    "bakery": Story(
        "A bakery recorded how many loaves it sold on each of several days.",
        StoryVariable("sales", "loaves"),
        StoryVariable("display"),
        StoryVariable("shop"),
        (StoryVariable("adverts"), StoryVariable("samples", "trays")),
    ),
}


def parse_story(text: str) -> Story:
    """Return the built-in story if `text` is one word, else a story with `text` as its description."""
    text = " ".join(str(text).split())
    if len(text) > MAX_STORY_LENGTH:
        raise InputError(f"--story has {len(text):,} characters, and the limit is {MAX_STORY_LENGTH:,}.")
    if not re.fullmatch(r"[A-Za-z-]+", text):
        return Story(text)
    if text.casefold() not in STORIES:
        raise InputError(
            f"--story {text} is not built in. {suggest_choices(text, STORIES)} Or give a full sentence."
        )
    return STORIES[text.casefold()]


def normalize_label(text: str, option: str) -> str:
    text = " ".join(str(text).split())
    if not 0 < len(text) <= MAX_NAME_LENGTH or "`" in text:
        raise InputError(
            f"{option} takes names of 1 to {MAX_NAME_LENGTH} characters with no backtick, "
            f"not {quote_text(text)}."
        )
    return text
