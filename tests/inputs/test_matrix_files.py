"""Matrices saved as PHYLIP files, triangles, or a pair on each line."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

from repsel_nb import read_table
from tests.inputs.helpers import assert_table

pytestmark = pytest.mark.filterwarnings("error")
nan = np.nan
ABC = [[0, 1, 2], [1, 0, 3], [2, 3, 0]]
FORMS = {
    "square": "A 0 1 2\nB 1 0 3\nC 2 3 0\n",
    "lower": "A\nB 1\nC 2 3\n",
    "lower with diagonal": "A 0\nB 1 0\nC 2 3 0\n",
    "upper": "A 1 2\nB 3\nC\n",
    "upper with diagonal": "A 0 1 2\nB 0 3\nC 0\n",
}


@pytest.mark.parametrize("rows", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("count", ["", "3\n", "    3\n"])
@pytest.mark.parametrize("gap", [" ", "      ", "\t", ","])
def test_phylip_matrices(save, rows, count, gap):
    assert_table(read_table(save(count + rows.replace(" ", gap))), ABC, list("ABC"), list("ABC"))


@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize("per_line", [7, 99])
def test_a_long_phylip_file_with_wrapped_rows_and_spaces_in_names(save, lower, per_line):
    D = squareform(pdist(np.random.default_rng(0).random((60, 2)))).round(4)
    names, lines = [f"Squir M{i}" if i % 9 else f"Taxon{i}" for i in range(60)], ["   60"]
    for i, name in enumerate(names):
        cells = [f"{d:.4f}" for d in D[i, : i if lower else None]]
        chunks = [" ".join(cells[j : j + per_line]) for j in range(0, len(cells), per_line)]
        lines.append(f"{name:10} " + "\n  ".join(chunks))
    assert_table(read_table(save("\n".join(lines))), D, names, names)


def test_numbered_taxa(save):
    assert_table(read_table(save("3\n7\n8 1\n9 2 3\n")), ABC, [7, 8, 9], [7, 8, 9])


@pytest.mark.parametrize("rows", ["4\nA 0 1 2\nB 1 0 3\nC 2 3 0\n", "3\nA 0 1 2\nB 1 0\nC 2 3 0\n"])
def test_a_phylip_file_that_was_cut_short_is_refused(save, rows):
    with pytest.raises(ValueError, match="PHYLIP"):
        read_table(save(rows))


PAIRS = {
    "half": ("from,to,km\nA,B,1\nA,C,2\nB,C,3", ABC, list("ABC"), list("ABC")),
    "numbered": (
        "from_id,to_id,minutes\n7,8,1\n7,9,2\n8,7,1\n8,9,3\n9,7,2\n9,8,3",
        ABC,
        [7, 8, 9],
        [7, 8, 9],
    ),
    "no headings": ("A\tB\t1\nA\tC\t2\nB\tC\t3", ABC, list("ABC"), list("ABC")),
    "numbered, no headings": ("7,8,1\n7,9,2\n8,9,3", ABC, [7, 8, 9], [7, 8, 9]),
    "one way": (
        "von;nach;km\nA;B;1,5\nB;A;2\nA;C;4\nB;C;3",
        [[0, 1.5, 4], [2, 0, 3], [nan, nan, 0]],
        list("ABC"),
        list("ABC"),
    ),
    "depots": (
        "depot,shop,cost\n1,1,4\n1,2,9\n1,3,2\n2,1,7\n2,2,1\n2,3,5",
        [[4, 9, 2], [7, 1, 5]],
        [1, 2],
        [1, 2, 3],
    ),
    "answers": (
        "student_id,question_id,correct\n1,1,0\n1,2,1\n2,1,1\n3,2,0",
        [[0, 1], [1, nan], [nan, 0]],
        [1, 2, 3],
        [1, 2],
    ),
}


@pytest.mark.parametrize(("saved", "values", "rows", "columns"), PAIRS.values(), ids=PAIRS)
def test_pairs_are_refused_with_the_call_that_makes_the_matrix(save, saved, values, rows, columns):
    with pytest.raises(ValueError, match=r"call read_table\(.*pairs=True\).*label_columns=0"):
        read_table(save(saved))
    assert_table(read_table(save(saved), pairs=True), values, rows, columns)
    assert read_table(save(saved), label_columns=0).shape[1] == 3


@pytest.mark.parametrize("ends", ["from_id,to_id", "Origin,Destination"])
def test_further_columns_beside_pairs_are_named(save, ends):
    path = save(f"{ends},km,road\nA,B,1,M1\nA,C,2,M1\nB,C,3,A9")
    with pytest.raises(ValueError, match="pairs=True"):
        read_table(path)
    with pytest.warns(UserWarning, match="column 'road'"):
        assert_table(read_table(path, pairs=True), ABC, list("ABC"), list("ABC"))


def test_three_measurements_are_not_pairs(save):
    frame = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (40, 3)), columns=list("xyz"))
    assert_table(read_table(save(frame.to_csv(index=False))), frame, None, list("xyz"))


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("from,to,km\nA,B,1\nA,C,2\nA,B,3", r"A4: \('A', 'B'\) is listed twice"),
        ("from,to,km\nA,B,1\nA,,2", "B3.* does not name an item"),
        ("from,to,km\nA,B,1\nA,C,far", "C3.*'far' is not a number"),
        ("from,to\nA,B\nA,C", "three columns"),
        ("a,b,c\n" + "".join(f"{i},x{i},2\n" for i in range(8000)), "8,000 × 8,000 cells"),
    ],
    ids=range(5),
)
def test_bad_pairs_get_their_cause(save, saved, message):
    with pytest.raises(ValueError, match=message):
        read_table(save(saved), pairs=True)
