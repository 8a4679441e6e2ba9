"""The options of a built-in kind of exercise, which `exercise` and `mark` share."""

import click

from exactstat.cli.options import combine_options

add_kind_options = combine_options(
    click.option(
        "--conclusion", metavar="reject|retain", help="The outcome of the F test.  [default: a mix]"
    ),
    click.option("--alpha", metavar="LEVEL", help="The significance level.  [default: 0.05]"),
    click.option(
        "--groups", metavar="N|NAMES", help="How many groups, or their names: low,high.  [default: 3]"
    ),
    click.option(
        "--size",
        metavar="N|N,N,...",
        help="The size of each group [5] or cell, the number of blocks [4], "
        "or a regression's observations [8].",
    ),
    click.option(
        "--order", metavar="ORDER", help='The order of the means: "B < A = C", increasing or decreasing.'
    ),
    click.option(
        "--factors", metavar="FACTORS", help="A count, 2x3, or names and levels: dose=low/high,diet=3."
    ),
    click.option("--significant", metavar="TERMS", help="The terms whose tests reject: A,A:B, or none."),
    click.option(
        "--predictors", metavar="1|2|NAMES", help="How many predictors, or their names.  [default: 1]"
    ),
    click.option("--slopes", metavar="SIGNS", help="positive or negative, for all or for each predictor."),
    click.option("--model", metavar="KIND", help="Whose table to leave incomplete.  [default: one-way]"),
    click.option("--range", metavar="LOW..HIGH", help="Where the response lies.  [default: 10..99]"),
    click.option("--x-range", metavar="LOW..HIGH", help="Where the predictors lie.  [default: 1..20]"),
    click.option(
        "--story", metavar="NAME|TEXT", help="garden, workshop, delivery, bakery, or your own words."
    ),
    click.option("--response", metavar="NAME", help='The response\'s name and unit: "height (cm)".'),
    click.option("--factor", metavar="NAME", help="What the groups differ in."),
    click.option("--block", metavar="NAME", help="What a block is."),
)
