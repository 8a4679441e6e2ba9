import pytest

from exactstat import InputError, exercise
from tests.exercises.templates.builders import ONE_WAY_HEADER, format_part, write_template

PART = format_part('ask="F"')


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            format_part('ask="MSEE"'),
            r"line 6: There is no quantity 'MSEE'. Did you mean 'MSE'.* SSTR, .* f-test",
        ),
        (format_part('ask="F[dose]"'), "line 6: table has no 'dose'. The names are method, Error and Total"),
        (format_part('ask="F[Error]"'), "line 6: .* has no value"),
        (format_part('ask="F" pair=tukey'), "line 6: anova has no option 'pair'. Did you mean 'pairs'"),
        (format_part('ask="F" pairs=tuky'), "line 6: .*tukey"),
        (format_part('ask="decision" levene'), r"line 6: .*table\[method\].decision or levene.decision"),
        (format_part('ask="F" marks="1,2"'), "line 6: marks has 2 numbers for the 1 names"),
        (format_part('ask="F" marks=-1'), "line 6: marks takes a number"),
        (format_part('ask="F'), "line 6: Cannot read the attribute"),
        (format_part('ask="F" given="SSE"'), "line 6: given has SSE"),
        ('::: {.part ask="F"}\nText\n', "line 6: This part is not closed"),
        (f"{PART}::: soluton\n42\n:::\n", "line 9: .*Did you mean 'solution'"),
        (f"{PART}```\n::: solution\n42\n:::\n", "line 9: This code block has a ::: fence"),
        (f"{PART}Find $$ F = a\n- b $$\n", "line 9: .. is not closed in its paragraph"),
        (f"{PART}:::\n", "line 9: This ::: closes no div"),
        (f"{PART}<!-- F is 9\n", "line 9: The comment is not closed"),
        (f"{PART}First line,\nand {{{{ SSX }}}}.\n", "line 10: There is no quantity 'SSX'"),
        (f"{PART}{{{{ __import__('os').getcwd() }}}}\n", "line 9: .* is not a name"),
        (f"{PART}{{{{ SSE\n", "line 9: A placeholder is not closed"),
        (f"{PART}\n$\\input{{secret}}$\n", r"line 10: The math has the unknown command \\input"),
        (f"{PART}$\\newcommand{{\\x}}{{\\x\\x}}\\x$\n", "line 9: .* expands without end"),
        (f"{PART}$\\frac{{1}}{{2$\n", "line 9: The math has ended where } is expected"),
        (f"{PART}![plot](plot.png)\n", "line 9: A template cannot include an image"),
        ("No parts.\n", "line 1: The template has no part"),
    ],
)
def test_faulty_body_raises_error_with_line(tmp_path, body, message):
    with pytest.raises(InputError, match=message):
        exercise(write_template(tmp_path, ONE_WAY_HEADER, body))


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (f"{ONE_WAY_HEADER}\nversion: 2", "line 5: The template has version '2'"),
        (f"{ONE_WAY_HEADER}\ncommand: regress", "line 5: command is set twice"),
        (f"{ONE_WAY_HEADER}\nwelch: maybe", "line 5: welch is true or false"),
        (f"{ONE_WAY_HEADER}\ngenerate: blocks", "line 5: data and generate cannot be combined"),
        (f"{ONE_WAY_HEADER}\nsample: 16", "line 5: sample takes a whole number from 1 to 15"),
        (f"{ONE_WAY_HEADER}\npairs: [lsd, tukey]", "line 5: pairs takes one value"),
        (f"{ONE_WAY_HEADER}\ncontrast: {{A: 1}}", "line 5: contrast takes"),
        (
            "data: chemtech.csv\nformula: units ~ methd\ncommand: anova\nss: 1",
            "line 3: .*Did you mean 'method'",
        ),
        ("data: chemtech.csv\ncommand: anvoa", "line 3: .*Did you mean 'anova'"),
        ("data: missing.csv\ncommand: anova", "line 2: .*'missing.csv' does not exist"),
        ("data: ../outside.csv\ncommand: anova", "line 2: .*outside the project root"),
        ("title: A: B", "line 2: The YAML is not valid"),
        ("generate: {kind: one-way, grups: 3}", "line 2: --grups does not apply .* groups"),
        ("generate: !!python/object/apply:os.getcwd []", "line 2: generate takes a kind"),
    ],
)
def test_faulty_header_raises_error_with_line(tmp_path, header, message):
    with pytest.raises(InputError, match=message):
        exercise(write_template(tmp_path, header, PART))


def test_fixed_data_have_one_variant(tmp_path):
    with pytest.raises(InputError, match=r"--count is 2, but the data of .* are fixed"):
        exercise(write_template(tmp_path, ONE_WAY_HEADER, PART), count=2)
