"""Reference answers for an exercise, computed from its data by textbook formulas in `Fraction` arithmetic."""

from fractions import Fraction


def compute_mean(numbers):
    return sum(numbers, Fraction()) / len(numbers)


def compute_centred_cross_product(left, right):
    return sum(a * b for a, b in zip(left, right, strict=True)) - sum(left) * compute_mean(right)


def group_by_label(labels, y):
    groups = {}
    for label, value in zip(labels, y, strict=True):
        groups.setdefault(label, []).append(value)
    return list(groups.values())


def compute_between_ss(groups, y):
    return sum(len(group) * (compute_mean(group) - compute_mean(y)) ** 2 for group in groups)


def compute_answers(model, data):
    *columns, y = data.values()
    y = [int(cell) for cell in y]
    answers = {"n": len(y), "SST": compute_centred_cross_product(y, y), "df_total": len(y) - 1}
    if model == "regression":
        answers |= compute_regression_answers([[int(cell) for cell in column] for column in columns], y)
        effects = [("SSR", "predictors", "MSR")]
    else:
        answers |= compute_anova_answers(columns, y)
        effects = [("SSTR", "df_treatment", "MSTR"), ("SSBL", "df_blocks", "MSBL")][: len(columns)]

    answers["SSE"] = answers["SST"] - sum(answers[ss] for ss, _, _ in effects)
    answers["df_error"] = answers["df_total"] - sum(answers[df] for _, df, _ in effects)
    answers |= {ms: answers[ss] / answers[df] for ss, df, ms in [*effects, ("SSE", "df_error", "MSE")]}
    return answers | {"F": answers[effects[0][2]] / answers["MSE"], "R2": 1 - answers["SSE"] / answers["SST"]}


def compute_anova_answers(columns, y):
    groups = group_by_label(columns[0], y)
    answers = {
        "SSTR": compute_between_ss(groups, y),
        "df_treatment": len(groups) - 1,
        "grand_mean": compute_mean(y),
    }
    answers |= {f"mean{index}": compute_mean(group) for index, group in enumerate(groups, 1)}
    if len(columns) == 2:
        blocks = group_by_label(columns[1], y)
        answers |= {"SSBL": compute_between_ss(blocks, y), "df_blocks": len(blocks) - 1}
        answers |= {f"block_mean{index}": compute_mean(block) for index, block in enumerate(blocks, 1)}
    return answers


def compute_regression_answers(columns, y):
    if len(columns) == 1:
        (x,) = columns
        answers = {
            "Sxx": compute_centred_cross_product(x, x),
            "Sxy": compute_centred_cross_product(x, y),
            "mean_x": compute_mean(x),
        }
        slopes = [answers["Sxy"] / answers["Sxx"]]
    else:
        u, v = columns
        answers, determinant = (
            {},
            compute_centred_cross_product(u, u) * compute_centred_cross_product(v, v)
            - compute_centred_cross_product(u, v) ** 2,
        )
        slopes = [
            (
                compute_centred_cross_product(b, b) * compute_centred_cross_product(a, y)
                - compute_centred_cross_product(a, b) * compute_centred_cross_product(b, y)
            )
            / determinant
            for a, b in ((u, v), (v, u))
        ]
    pairs = list(zip(slopes, columns, strict=True))
    answers |= {f"b{index}": slope for index, slope in enumerate(slopes, 1)}
    return answers | {
        "b0": compute_mean(y) - sum(slope * compute_mean(x) for slope, x in pairs),
        "SSR": sum(slope * compute_centred_cross_product(x, y) for slope, x in pairs),
        "predictors": len(columns),
        "mean_y": compute_mean(y),
    }
