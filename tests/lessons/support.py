"""The lesson library, and one small data set for each design that a lesson can require."""

from exactstat.proofs.lessons.book import load_book

LESSONS_AND_CONTEXTS = load_book().lessons
LESSONS = {name: lesson for name, lesson in LESSONS_AND_CONTEXTS.items() if not lesson.is_context}

ONE_PREDICTOR_DATA = {"x": [1, 2, 3, 5, 9], "y": [2, 1, 5, 4, 8]}
# About their means the two predictors are orthogonal, which one lesson assumes.
TWO_PREDICTOR_DATA = {"x": [1, 1, 2, 2, 6, 6], "w": [0, 3, 1, 2, -1, 4], "y": ["1.5", 4, 2, 7, 3, 11]}
THREE_GROUP_DATA = {"g": list("aaabbbbcc"), "y": [3, 5, 4, 9, 7, 8, 12, 1, 2]}
TWO_GROUP_DATA = {"g": list("aaabbbb"), "y": [3, 5, 4, 9, 7, 8, 12]}
FACTORIAL_DATA = {
    "t": list("aaaabbbbcccc"),
    "block": list("wxyz") * 3,
    "half": list("uuvv") * 3,
    "y": [3, 5, 4, 9, 7, 8, 12, 1, 2, 6, 6, 11],
}
MODELS = [
    (TWO_PREDICTOR_DATA, "y ~ x + w"),
    (ONE_PREDICTOR_DATA, "y ~ x"),
    (THREE_GROUP_DATA, "y ~ g"),
    (TWO_GROUP_DATA, "y ~ g"),
    (FACTORIAL_DATA, "y ~ t * half"),
    (FACTORIAL_DATA, "y ~ t + block"),
    (FACTORIAL_DATA, "y ~ t"),
]
