import re

import numpy as np
import pytest

from exactstat.data.summary_rows import find_summary_label
from exactstat.data.table import Upload, read_table
from exactstat.errors import InputError

WIDE = "A,B\n58,58\n64,69\n55,71\n66,64\n"
LONG = "g,y\na,11\na,12\na,14\nb,15\nb,17\nb,18\n"


def read_csv(text, **options):
    return read_table(Upload("d.csv", text.encode()), ragged=True, **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LONG + "Total,87\n", "line 8 ('Total')"),
        (LONG + "b Total,50\n", "line 8 ('Total')"),
        (LONG + "Mean,14.5\nSEM,1.1\nRange,7\n", "line 8 ('Mean')"),
        ("g,y\nTotal,3\na,1\nb,2\n", "line 2 ('Total')"),
        (",A,B\np,1,2\nq,3,4\nMean,2,3\nStd. dev.,1.4,1.4\n", "line 4 ('Mean')"),
        (",A,B\np,1,2\nq,3,4\n,4,6\n", "line 4 holds"),
        ("id,x,y\na,2,58\nb,6,105\nc,8,88\nSD,3.055,23.8\n", "line 5 ('SD')"),
        ("id,x,y\na,2,58\nb,6,105\nc,8,88\ns,3.055,23.8\n", "line 5 ('s') holds the standard deviations"),
        ("id,x,y\na,2,58\nb,6,105\nc,8,88\nMedian,6,88\n", "line 5 ('Median')"),
        (WIDE + "5.12,5.80\n", "line 6 holds the standard deviations"),
        ("A,B,C\n58,58,48\n64,69,57\n55,71,59\n66,64,47\n67,68,49\n62,66,52\n", "line 7 holds the means"),
        (
            "id,a,b,rate\nA,63,211,3\nB,194,180,1\nC,108,95,1\nD,147,301,2\nE,77,260,3\nUS,590,1046,1.8\n",
            "line 7 ('US') holds the sums",
        ),
        (WIDE + "243,262\n", "line 6 holds"),
        (WIDE + "60.75,65.5\n", "line 6 holds"),
        (WIDE + "60.8,65.5\n5.1,5.8\n", "line 6 holds"),
        (WIDE + "57,\n300,262\n", "line 7 holds"),
        ("A,B\n1,4\n3,8\n2,6\n\n2,6\n", "line 6 holds"),
        ("A;B\n1,5;4\n3,5;8\n2,5;6\n7,5;18\n", "line 5 holds"),
        (LONG + "Yhteensä,87\n", "line 8 ('Yhteensä') holds"),
        (LONG + ",14.5\n", "line 8 holds"),
        ("g,plot,y\na,1,11\na,2,12\na,Mean,11.5\nb,1,15\nb,2,18\nb,Mean,16.5\n", "line 4 ('Mean')"),
        ("x,y\n" + "1.5,2\n" * 100_000 + "150000,200000\n", "line 100002 holds"),
    ],
    ids=lambda text: text[-24:],
)
def test_summary_row_is_rejected(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_csv(text)


@pytest.mark.parametrize(
    "text",
    [
        "g,y\nPoor,1\nAverage,2\nGood,3\n",
        "g,y\nPartial,4\nTotal,2\nPartial,3\nTotal,7\n",
        "x,y\n1,2\n2,4\n3,6\n",
        "brand,x,y\nKix,6,105\nLife,2,58\nTotal,8,88\nTrix,8,118\n",
        "sex,y\nMen,3\nMen,9\nTotal,5\nTotal,4.7\nTotal,5.1\nTotal,0.1\nTotal,6\nMen,4\n",
        "id,y\nl,4\nm,9\nn,7\n",
        "A,B\n1,4\n3,6\n2,5\n",
        "y\n1\n2\n3\n4\n10\n",
        "g,y\na,1\na,1\na,1\nb,1\nb,1\nb,5\n",
        "x,z,y\n100,10,3\n200,10,5\n100,30,4\n200,30,8\n150,20,5\n",
        "x,y\n1e400,1\n1e308,1\n1e308,2\n3,4\n",
        WIDE + "243,60\n",
    ],
)
def test_coincidental_summary_row_is_kept(text):
    assert len(read_csv(text)) == text.count("\n") - 1


@pytest.mark.parametrize(
    ("labels", "index"),
    [("A B Mean", 2), ("A B Mean SD n", 2), ("Total A B", None), ("Poor Average Good", None), ("N S", None)],
)
def test_find_summary_label(labels, index):
    assert find_summary_label(labels.split()) == index


@pytest.mark.parametrize(
    ("text", "rows", "row_count"),
    [
        (WIDE + "\n60.75,65.5\n5.1,5.8\n", "2..5", 4),
        ("g,y\na,11\na,12\na Total,23\nb,15\nb,18\nb Total,33\nTotal,56\n", "2..3,5..6", 4),
        ("id,x,y\na,2,58\nb,6,105\nc,7,89\nMean,5,84\nR2,,0.8\n", "2..4", 3),
        ("x,z,y\n-1,-1,39\n1,-1,41\n-1,1,40\n1,1,42\n0,0,40.5\n", "2..5", 4),
    ],
)
def test_suggested_rows_option_excludes_every_summary(text, rows, row_count):
    with pytest.raises(InputError, match=re.escape(f"--rows {rows}, or")):
        read_csv(text)
    assert len(read_csv(text, rows=rows)) == row_count
    assert len(read_csv(text, rows="all")) == len(text.split("\n")) - text.count("\n\n") - 2


def test_open_ended_rows_option_keeps_the_check():
    with pytest.raises(InputError, match="Total"):
        read_csv(LONG + "Total,87\n", rows="3..")


def test_random_tables_are_rarely_rejected():
    random = np.random.default_rng(0)
    rejection_count = 0
    for _ in range(200):
        values = random.normal(60, random.choice([2, 8, 30]), (random.integers(5, 12), 2)).round()
        try:
            read_csv("A,B\n" + "".join(f"{a:g},{b:g}\n" for a, b in values))
        except InputError:
            rejection_count += 1
    assert rejection_count <= 2
