import csv
import datetime
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from repsel_nb import read_table
from tests.inputs.helpers import assert_table, workbook

pytestmark = pytest.mark.filterwarnings("error")
nan, inf = np.nan, np.inf

QUIZ = "Name,Q1,Q2,Q3\nAnn,1,0,1\nBo Li,0,,1\nZoë,1,1,0\nDan,0,0,1\n"
ANSWERS = [[1, 0, 1], [0, nan, 1], [1, 1, 0], [0, 0, 1]]
NAMES, QUESTIONS = ["Ann", "Bo Li", "Zoë", "Dan"], ["Q1", "Q2", "Q3"]
TIMES = [[0, 1.5, 1200], [2, 0, inf], [7.25, 3, 0]]
LINE = [[0, 3, 5], [3, 0, 2], [5, 2, 0]]


@pytest.fixture
def read(save):
    return lambda content, name="table.csv", **options: read_table(save(content, name), **options)


def with_columns(*columns, at=1):
    rows = [line.split(",") for line in QUIZ.splitlines()]
    for column in reversed(columns):
        for row, cell in zip(rows, column.split(","), strict=True):
            row.insert(at, cell)
    return "\n".join(map(",".join, rows))


SAVED_QUIZZES = {
    "clean": QUIZ,
    "semicolons": QUIZ.replace(",", ";"),
    "tabs": QUIZ.replace(",", "\t"),
    "bars": QUIZ.replace(",", " | "),
    "spaces around": QUIZ.replace(",", "\xa0, "),
    "byte-order mark": QUIZ.encode("utf-8-sig"),
    "unicode text": QUIZ.replace(",", "\t").encode("utf-16"),
    "windows lines": QUIZ.replace("\n", "\r\n"),
    "mac lines": QUIZ.replace("\n", "\r"),
    "empty rows": "\n" + QUIZ.replace("\n", "\n,,,\n"),
    "empty columns": "," + QUIZ.replace("\n", ",,\n,"),
    "title": "Quiz 3, spring; 2 groups\n\n" + QUIZ,
    "padded titles": "Quiz 3,,,\nYear,2024,,\n,Autumn,,\n" + QUIZ,
    "sep line": "sep=;\n" + QUIZ.replace(",", ";"),
    "note below": QUIZ + "\nExported on Monday\nBy,the office\n",
    "comment": QUIZ.replace("Dan", "# joined late\nDan"),
    "repeated headings": QUIZ.replace("Dan", "Name,Q1,Q2,Q3\nDan"),
    "booleans": QUIZ.replace(",1", ",TRUE").replace(",0", ",FALSE"),
    "german booleans": QUIZ.replace(",1", ",WAHR").replace(",0", ",FALSCH").replace(",", ";"),
    "yes and no": QUIZ.replace(",1", ",Y").replace(",0", ",n"),
    "percentages": QUIZ.replace(",1", ",100%").replace(",0", ",0%"),
    "decimal commas": QUIZ.replace(",", ";").replace(";1", ";1,00").replace(";0", ";0,00"),
    "dash for blank": QUIZ.replace(",,", ",-,"),
    "NA for blank": QUIZ.replace(",,", ",N/A,"),
    "decomposed accents": QUIZ.replace("ë", "e\u0308"),
    "code fence": f"```csv\n{QUIZ}```\n",
}


@pytest.mark.parametrize("content", SAVED_QUIZZES.values(), ids=SAVED_QUIZZES)
def test_a_gradebook_reads_the_same_however_it_was_saved(read, content):
    frame = read(content)
    assert_table(frame, ANSWERS, NAMES, QUESTIONS)
    assert frame.index.name == "Name"


@pytest.mark.parametrize("corner", ["", "ID", "StudentNo", "Matrikel"])
@pytest.mark.parametrize("questions", [QUESTIONS, [1, 2, 3], ["1", "2a", "3"]], ids=str)
@pytest.mark.parametrize(
    "ids", [[1, 2, 3, 4], [907, 12, 55, 3], ["007", "012", "100", "7"]], ids=str
)
def test_numeric_ids_and_question_numbers_are_labels(read, corner, questions, ids):
    saved = pd.DataFrame(ANSWERS, ids, questions).to_csv(index_label=corner)
    assert_table(read(saved), ANSWERS, ids, questions)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("names", [NAMES, [101, 102, 103, 104]], ids=str)
def test_headings_and_labels_may_be_absent(read, header, index, names):
    saved = pd.DataFrame(ANSWERS, names, QUESTIONS).to_csv(header=header, index=index)
    assert_table(read(saved), ANSWERS, index and names, header and QUESTIONS)


def test_learners_and_questions_with_few_or_no_answers_are_kept(read):
    frame = read("Name,A,B,C\nAnn,,,\nBo,1,,0\nNA,,,\n")
    assert_table(frame, [[nan] * 3, [1, nan, 0], [nan] * 3], ["Ann", "Bo", "NA"], list("ABC"))
    frame = read("Ann,1,,,\nBo,1,0,0,1\nCy,0,1,1,0\n")
    assert frame.index.tolist() == ["Ann", "Bo", "Cy"]
    assert_table(read(",1,0\n1,1,0\n1,0,1\n"), [[nan, 1, 0], [1, 1, 0], [1, 0, 1]])


def test_one_learner_or_one_question(read):
    assert_table(read("Name,Q1,Q2\nAnn,1,0\n"), [[1, 0]], ["Ann"], ["Q1", "Q2"])
    assert_table(read("Name,Q1\nAnn,1\nBo,0\n"), [[1], [0]], ["Ann", "Bo"], ["Q1"])
    assert_table(read(",Q1\nAnn,1\nBo,0\n"), [[1], [0]], ["Ann", "Bo"], ["Q1"])
    assert_table(read("1,0,1\n"), [[1, 0, 1]])


def test_namesakes_are_told_apart_by_the_next_column(read):
    frame = read('Name,ID,Q1,Q2\n"Lee, Ann",17,1,0\n"Lee, Ann",4,0,1\n')
    assert frame.index.tolist() == ["Lee, Ann 17", "Lee, Ann 4"]


def test_totals_are_left_out_aloud(read):
    saved = with_columns("Total,2,1,2,1", "Score (%),67,50,67,33", at=4) + "\nAverage,.5,.3,.75,,"
    with pytest.warns(UserWarning, match=r"row 'Average', column 'Total', column 'Score \(%\)'"):
        assert_table(read(saved), ANSWERS, NAMES, QUESTIONS)
    with pytest.warns(UserWarning, match="row 'Total', column 'Total'"):
        frame = read(",a,b,Total\na,0,2,2\nb,3,0,3\nTotal,3,2,5\n")
    assert_table(frame, [[0, 2], [3, 0]], ["a", "b"], ["a", "b"])


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (with_columns("ID,17,4,230,9"), "column 'ID'"),
        (with_columns("Student ID,17,4,230,9", at=4), "column 'Student ID'"),
        (with_columns("Nachname,Lee,Wu,Roy,Orr"), "column 'Nachname'"),
        (with_columns("userId,7,4,,9", "Email,a@x,b@x,,"), "column 'userId', column 'Email'"),
        (QUIZ.replace("Ann", "Points possible,1,1,1\nAnn"), "row 'Points possible'"),
        (with_columns("Score,2,1,2,1"), "column 'Score'"),
    ],
)
def test_further_labels_and_sums_are_left_out_aloud(read, content, named):
    with pytest.warns(UserWarning, match=f": {named}.$"):
        assert_table(read(content), ANSWERS, NAMES, QUESTIONS)


def test_a_square_matrix_is_labelled_by_the_column_that_matches_its_headings(read):
    with pytest.warns(UserWarning, match="column 'No'"):
        frame = read("No,Site,a,b,c\n1,a,0,1.5,1200\n2,b,2,0,inf\n3,c,7.25,3,0")
    assert_table(frame, TIMES, list("abc"), list("abc"))


def test_labels_may_come_last_or_have_been_erased(read):
    assert_table(read("a,b,Site\n0,2,a\n3,0,b"), [[0, 2], [3, 0]], ["a", "b"], ["a", "b"])
    answers = [[1, 0], [1, 1]]
    assert_table(read("Q1,Q2,Name\n1,0,Ann\n1,1,Bo"), answers, ["Ann", "Bo"], ["Q1", "Q2"])
    assert_table(read("Q1,Q2,Name\n1,0,\n1,1,")[["Q1", "Q2"]], answers, None, ["Q1", "Q2"])


def test_values_that_only_sound_like_labels_are_kept(read):
    assert read("Name,Number,Class\nA,1,0\nB,0,1\nC,1,1\n").shape == (3, 2)
    assert read("Name,Mach number,drag\nA,0.5,3\nB,2,4\nC,1,1\n").shape == (3, 2)


def test_columns_that_only_sound_like_totals_are_kept(read):
    assert read("Name,mean,Score\nA,2.5,7\nB,3,4\nC,1,1\n").columns.tolist() == ["mean", "Score"]
    assert read("Name,Find the mean,Q2\nA,1,0\nB,0,1\nC,1,1\n").shape == (3, 2)
    assert read("Name,Q1,Q2\nMax,1,0\nMax Roy,0,1\nC,1,1\n").shape == (3, 2)
    assert read("Name,Sum of angles,Q2\nA,1,0\nB,0,1\nC,1,1\n").shape == (3, 2)


@pytest.mark.parametrize("saved", ["Q1,Q2,Q3\n2,0,1\n0,1,1\n1,1,0\n1,0,0", "2,0,1\n0,1,1\n1,1,0"])
def test_a_wrong_score_is_not_mistaken_for_a_label(read, saved):
    assert read(saved).iloc[0].tolist() == [2, 0, 1]


SAVED_TIMES = {
    "clean": ",a,b,c\na,0,1.5,1200\nb,2,0,inf\nc,7.25,3,0",
    "german": "von/nach;a;b;c\na;0;1,5;1.200\nb;2;0;Inf\nc;7,25;3;0",
    "french": ";a;b;c\na;0;1,5;1\u202f200,00 €\nb;2;0;∞\nc;7,25;3;0",
    "quoted decimal commas": ',a,b,c\na,0,"1,5",1200\nb,2,0,inf\nc,"7,25",3,0',
    "thousands": ',a,b,c\na,$0,$1.50,"$1,200"\nb,2,0,Infinity\nc,7.25,3e0,0',
    "blank diagonal": "From,a,b,c\na,-,1.5,1200\nb,2,,inf\nc,7.25,3,",
    "other case": ",A,B,C\na,0,1.5,1200\nb,2,0,inf\nc,7.25,3,0",
    "headings only": "a,b,c\n0,1.5,1200\n2,0,inf\n7.25,3,0",
    "labels only": "a,0,1.5,1200\nb,2,0,inf\nc,7.25,3,0",
    "from NumPy": "# a b c\n0.0e+00 1.5e+00 1.2e+03\n2.0e+00 0.0e+00 inf\n7.25e+00 3.0e+00 0.0e+00",
    "from R": '"a" "b" "c"\n"a" 0 1.5 1200\n"b" 2 0 Inf\n"c" 7.25 3 0',
}


@pytest.mark.parametrize("content", SAVED_TIMES.values(), ids=SAVED_TIMES)
def test_a_square_matrix_reads_the_same_however_it_was_saved(read, content):
    assert_table(read(content), TIMES, list("abc"), list("abc"))


@pytest.mark.parametrize("corner", ["", "Depot"])
@pytest.mark.parametrize(
    "sites",
    [[0, 1, 2], [30, 10, 20], ["01", "02", "10"], ["7", "8", "Hub"], ["Boise, ID", "x", "y"]],
)
def test_a_square_matrix_has_equal_labels_on_both_edges(read, corner, sites):
    saved = pd.DataFrame(LINE, sites, sites).to_csv(index_label=corner)
    assert_table(read(saved), LINE, sites, sites)


@pytest.mark.parametrize("rows", ["a,,3,5\nb,,,2\nc,,,", "a,0\nb,3,0\nc,5,2,0"])
def test_a_triangular_chart_is_mirrored(read, rows):
    assert_table(read(",a,b,c\n" + rows), LINE, list("abc"), list("abc"))


def test_other_blanks_in_a_square_matrix_stay_missing(read):
    frame = read(",c,a,b\na,5,,3\nb,2,,\nc,,5,2")
    assert_table(frame, [[5, 0, 3], [2, nan, 0], [0, 5, 2]], list("abc"), list("cab"))


@pytest.mark.parametrize("delimiter", ";\t")
def test_regular_decimal_commas_are_not_the_delimiter(read, delimiter):
    values = np.random.default_rng(0).random((5, 5)).round(2) * (1 - np.eye(5))
    sites = [124, 164, 186, 101, 133]
    saved = pd.DataFrame(values, sites).to_csv(sep=delimiter, decimal=",", header=False)
    assert_table(read(saved), values, sites, sites)


def test_numbered_headings_without_a_corner(read):
    assert_table(
        read("5 9\n31 0.5 2\n17 4 1.5\n8 1 1"), [[0.5, 2], [4, 1.5], [1, 1]], [31, 17, 8], [5, 9]
    )


def test_rectangular_matrices(read):
    values = [[4, 9, 2], [7, 1, inf]]
    assert_table(read("Depot,x,y,z\nN,4,9,2\nS,7,1,inf"), values, ["N", "S"], list("xyz"))
    assert_table(read("Depot,5,6,7\n11,4,9,2\n12,7,1,inf"), values, [11, 12], [5, 6, 7])
    assert_table(read("4,9,2\n7,1,inf"), values)
    assert_table(read("0,1;1,5\n2,5;−3"), [[0.1, 1.5], [2.5, -3]])


@pytest.mark.parametrize(
    ("saved", "message", "option", "first_row"),
    [
        ("Depot,x,y\n11,4,9\n12,7,3\n15,2,2", "label_columns=1", {"label_columns": 1}, [4, 9]),
        ("age,x,y\n11,4,9\n12,7,3\n15,2,2", "label_columns=0", {"label_columns": 0}, [11, 4, 9]),
        ("Depot,5,6\nP,4,9\nS,7,3", "header_row=1", {"header_row": 1}, [4, 9]),
        ("1,4,9\n2,7,3\n3,2,2\n4,8,8", "label_columns=1", {"label_columns": 1}, [4, 9]),
        ("3,4,9\n7,7,3\n12,2,2\n30,8,8", "label_columns=1", {"label_columns": 1}, [4, 9]),
        ("190,4,9\n107,7,3\n412,2,2\n130,8,8", "label_columns=1", {"label_columns": 1}, [4, 9]),
        ("101,4,9\n102,7,3\n103,2,2", "label_columns=1", {"label_columns": 1}, [4, 9]),
        ("7,.5\n3,1.5\n9,.2\n5,2", "label_columns=1", {"label_columns": 1}, [0.5]),
        ("7,3,9,5\n.5,1.5,2,.2", "header_row=1", {"header_row": 1}, [0.5, 1.5, 2, 0.2]),
        ("W,5,6\nP,4,9\nS,7,3", "header_row=0", {"header_row": 0}, [5, 6]),
        (";x;y\na;0;1,200\nb;2;3", "C2: '1,200' could", {"decimal": ","}, [0, 1.2]),
        (";x;y\na;0;1.200\nb;2;3", "C2: '1.200' could", {"decimal": ","}, [0, 1200]),
        (',x,y\na,0,"1,200"\nb,2,3', "C2: '1,200' could", {"decimal": "."}, [0, 1200]),
        (QUIZ.encode("cp1252"), "line 4: byte 0xeb", {"encoding": "cp1252"}, [1, 0, 1]),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(
    read, saved, message, option, first_row
):
    with pytest.raises(ValueError, match=message):
        read(saved)
    assert read(saved, **option).iloc[0].tolist() == first_row


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (QUIZ.replace("Dan,0", "\nDan,7/10"), r"table.csv, cell B6 \('Dan', 'Q1'\): '7/10' is not"),
        (with_columns("Essay,7/10,8/10,9/10,1/10"), r"B2 \('Ann', 'Essay'\).*3 other cells"),
        ("1,0,1\n0,1_0,1", "cell B2: '1_0'"),
        (QUIZ.replace("Dan,0", "Dan,0,1"), "cell E5 has no heading"),
        ("ID,7,,9\n7,0,1,4\n8,2,0,6\n9,4,7,0", "cell C2 has no heading"),
        (QUIZ.replace("Dan", ""), "cell A5 is empty"),
        (QUIZ.replace("Bo", '"Bo'), "row 3: a quotation mark"),
        (";x;y\na;0,5;1.25\nb;2,5;3", "C2: '1.25' does not have the decimal mark ','"),
        ("", "holds no table"),
        (" ,\n\n", "holds no table"),
        ("Name,Q1,Q2\n", "holds no table"),
        ("Name,Q1,Q2\nAnn,,\n", "holds no table"),
        (b"\x01\x02\0\0", "NUL bytes"),
    ],
)
def test_a_bad_file_gets_its_cause_and_place(read, saved, message):
    with pytest.raises(ValueError, match=message):
        read(saved)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"decimal": ";"}, "decimal is"),
        ({"header_row": True}, "header_row is a whole number"),
        ({"label_columns": -1}, "label_columns is a whole number"),
        ({"header_row": 9}, "that row is empty"),
        ({"label_columns": 4}, "holds no table"),
        ({"sheet": "Quiz"}, "not a workbook"),
    ],
)
def test_a_bad_option_is_named(read, option, message):
    with pytest.raises(ValueError, match=message):
        read(QUIZ, **option)


def test_a_workbook_with_a_title_booleans_and_other_sheets(read):
    rows = [[], [None, "Quiz 3"], [None, "ID", 1, 2], [None, 71, True, 0], [None, 72, "#N/A", " 1"]]
    saved = workbook(Notes=[["Read me"]], hidden=[[1, 2]], Empty=[], Quiz=rows)
    assert_table(read(saved, "quiz.XLSX"), [[1, 0], [nan, 1]], [71, 72], [1, 2])


def test_a_workbooks_labels_match_whether_stored_as_numbers_or_text(read):
    saved = workbook(Times=[[None, 7, "8"], ["007", 0, 1.234], ["008", "2,5", 0]])
    assert_table(read(saved, "t.xlsx"), [[0, 1.234], [2.5, 0]], ["007", "008"], ["007", "008"])


def test_a_workbook_with_two_tables_needs_a_choice(read):
    saved = workbook(May=[[1, 0]], June=[[0, 1]])
    with pytest.raises(ValueError, match=r"sheet=: \['May', 'June'\]"):
        read(saved, "t.xlsx")
    with pytest.raises(ValueError, match=r"no sheet 'July': \['May', 'June'\]"):
        read(saved, "t.xlsx", sheet="July")
    assert_table(read(saved, "t.xlsx", sheet="June"), [[0, 1]])


@pytest.mark.parametrize("cell", ["#DIV/0!", datetime.time(0, 35), datetime.date(2024, 7, 10)])
def test_a_workbooks_errors_and_dates_are_not_numbers(read, cell):
    saved = workbook(Times=[[None, "a", "b"], ["a", 0, cell], ["b", 2, 0]])
    with pytest.raises(ValueError, match=rf"sheet 'Times', cell C2 \('a', 'b'\): '{cell}'"):
        read(saved, "t.xlsx")


def test_a_damaged_workbook_is_named(read):
    with pytest.raises(ValueError, match=r"t\.xlsx cannot be opened as a workbook"):
        read(workbook(Times=[[1]])[:200], "t.xlsx")


SHAPES = st.tuples(st.integers(2, 7), st.integers(2, 7))


@given(
    values=arrays(float, SHAPES, elements=st.sampled_from([0, 1, nan]))
    | arrays(float, SHAPES, elements=st.floats(allow_nan=False)),
    dialect=st.sampled_from([(",", "."), ("\t", "."), (";", ","), ("\t", ","), (",", ",")]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    numbered=st.tuples(st.booleans(), st.booleans()),
    title=st.sampled_from(["", "Results\n", "Week 3, 2024\n\n"]),
)
def test_what_pandas_writes_comes_back_exactly(
    tmp_path_factory, values, dialect, quoting, numbered, title
):
    values[-1, -1] = 0.0
    rows = [100 + i if numbered[0] else f"Léa {i}, jr" for i in range(len(values))]
    columns = [1 + j if numbered[1] else f"Item {j}" for j in range(values.shape[1])]
    frame, (delimiter, decimal) = pd.DataFrame(values, rows, columns), dialect
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    saved = frame.to_csv(sep=delimiter, decimal=decimal, quoting=quoting, index_label="ID")
    path.write_bytes((title + saved).encode())
    assert_table(read_table(path), values, rows, columns)


@given(
    st.lists(st.lists(st.sampled_from(["", "0", "1", "2", "7", "1,5", "a", "ID", "# x", "Total"])))
)
def test_any_file_gives_a_table_or_a_message_about_that_file(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("\n".join(map(";".join, rows)))
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*left out as")
            outcome = read_table(path)
    except ValueError as error:
        outcome = str(error)
    assert (
        outcome.startswith("any.csv")
        if isinstance(outcome, str)
        else outcome.notna().any(axis=None)
    )


@pytest.mark.parametrize("sites", [["Ayr", "Bath", "Cork"], [101, 102, 103]])
@pytest.mark.parametrize("saved", ["text", "workbook"])
def test_travel_times_are_read_in_minutes(read, sites, saved):
    minutes = [[0, 65, 1500], [70, 0, 9], [1490, 12, 0]]
    write = {
        "text": lambda m: f"{m // 60}:{m % 60:02}" if m else 0,
        "workbook": lambda m: datetime.timedelta(minutes=m),
    }[saved]
    rows = [["From", *sites]] + [[s, *map(write, m)] for s, m in zip(sites, minutes, strict=True)]
    if saved == "text":
        frame = read("\n".join(",".join(map(str, row)) for row in rows))
    else:
        frame = read(workbook(times=rows), "times.xlsx")
    assert_table(frame, minutes, sites, sites)


@pytest.mark.parametrize(
    "content",
    [",A,B\nA,0:00,45:10\nB,1:02:10,0:00", ",A,B\nA,0:00,45\nB,1:02,0:00"],
    ids=["two forms", "beside a number"],
)
def test_durations_that_could_be_misread_are_refused(read, content):
    with pytest.raises(ValueError, match="is not a number"):
        read(content)


def test_durations_need_no_labels(read):
    assert_table(read("0:00,0:45\n0:50,0:00"), [[0, 45], [50, 0]])
