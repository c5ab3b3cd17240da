import math
import pickle
import re
import textwrap
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from repsel_nb import datasets, text

STORY = [
    "Rivers flood.",
    "So?",
    "Rivers flood green valleys.",
    "Green valleys bloom.",
    "Markets trade copper.",
    "Copper markets.",
]


def plain_costs(sentences, min_length=5):
    """Section 4.2.3 of the paper, word by word: the sentences' positions and their costs."""
    bags = {}
    for position, sentence in enumerate(sentences):
        words = re.sub(r"[^\w\s]|_", "", re.sub("--|[–—]", " ", sentence.lower())).split()
        if bag := [word for word in words if len(word) >= min_length]:
            bags[position] = bag
    dictionary = {word for bag in bags.values() for word in bag}
    costs = np.zeros((len(bags), len(bags)))
    for i, encoder in enumerate(bags.values()):
        for j, encoded in enumerate(bags.values()):
            costs[i, j] = sum(
                math.log(len(encoder))
                if any(word in other or other in word for other in encoder)
                else math.log(len(dictionary))
                for word in encoded
            )
    return list(bags), costs


def assert_matches_plain_loop(sentences, min_length):
    positions, expected = plain_costs(sentences, min_length)
    costs = text.coding_costs(sentences, min_length=min_length)
    assert costs.index.tolist() == costs.columns.tolist() == positions
    np.testing.assert_allclose(costs, expected, rtol=1e-12)


@given(st.lists(st.text("abAé .,-—'", max_size=40), max_size=12), st.integers(1, 5))
def test_costs_equal_the_plain_double_loop(sentences, min_length):
    assert_matches_plain_loop([*sentences, "ababa"], min_length)


def test_costs_equal_the_plain_double_loop_on_a_real_document(monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_ROWS", 50)
    assert_matches_plain_loop(text.split_sentences(datasets.load_document()), 5)


def test_costs_worked_by_hand():
    costs = text.coding_costs(["Rivers flood.", "So?", "A river floods valleys."])
    two, three, five = np.log([2, 3, 5])
    np.testing.assert_allclose(costs, [[2 * two, 2 * two + five], [2 * three, 3 * three]])


def test_ligatures_soft_hyphens_and_decomposed_accents_do_not_change_a_word():
    clean = text.coding_costs(["official cafés", "Official cafés close"])
    assert text.coding_costs(["oﬃcial cafe\u0301s", "Of\xadficial cafés close"]).equals(clean)


@pytest.mark.parametrize("width", [30, 50, 72, 100])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_hard_wrapping_changes_no_sentence(width, newline):
    paragraphs = [line for line in datasets.load_document().splitlines() if line.strip()]
    wrapped = (textwrap.fill(paragraph, width, break_on_hyphens=False) for paragraph in paragraphs)
    sentences = text.split_sentences("\n\n".join(paragraphs))
    assert text.split_sentences("\n\n".join(wrapped).replace("\n", newline)) == sentences
    assert 135 < len(sentences) < 155


def test_headings_and_list_items_stand_alone():
    document = (
        "Flood report\nThe river rose on Monday, and Mr. Lee's well-\nknown mill, built in\n"
        "1850. It now needs the following from its owners:\n- a new wheel and two millstones\n"
        "- a roof of slate\n\n***\n\n# Costs of the repair\nunknown so far\n"
    )
    assert text.split_sentences(document) == [
        "Flood report",
        "The river rose on Monday, and Mr. Lee's well-known mill, built in 1850.",
        "It now needs the following from its owners:",
        "- a new wheel and two millstones",
        "- a roof of slate",
        "# Costs of the repair",
        "unknown so far",
    ]


@pytest.mark.parametrize(
    "sentences",
    [
        ['"Why?" he asked.', '"Because."', "She left (at noon).", "(It rained.)", "It's late."],
        ['He said, "No more.', "Years passed.", 'She said, "Yes."', "The end."],
        ["Rivers flood.[12]", "Valleys bloom."],
        ["Il part.", "« Non ! » dit-il.", "« Bon. »", "Fin."],
    ],
)
def test_quotation_marks_stay_with_their_sentence_and_swallow_no_other(sentences):
    assert text.split_sentences(" ".join(sentences)) == sentences


@given(st.text("Aab .?\"'()«»[]1,é", max_size=40))
def test_splitting_loses_no_letter(noise):
    document = f"Start {noise}"
    letters = re.findall("[^\\W\\d]", " ".join(text.split_sentences(document)))
    assert letters == re.findall("[^\\W\\d]", document)


def test_the_language_decides_the_abbreviations():
    german = "Er kam bzw. Sie kam am 3. Oktober. Gut."
    assert text.split_sentences(german, language="de") == [german.removesuffix(" Gut."), "Gut."]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("kind", [str, lambda path: path], ids=["str", "Path"])
def test_a_file_reads_as_its_text(tmp_path, encoding, kind):
    path = tmp_path / "my story.txt"
    path.write_text("Zoë came. She left.", encoding=encoding)
    assert text.split_sentences(kind(path)) == ["Zoë came.", "She left."]


def test_an_unreadable_file_is_named(tmp_path):
    path = tmp_path / "story.txt"
    with pytest.raises(FileNotFoundError, match=r"story\.txt"):
        text.summarize(str(path))
    path.write_text(" \n")
    with pytest.raises(ValueError, match=r"story\.txt holds no sentence"):
        text.summarize(path)
    path.write_text("One.\nCafés close.", encoding="cp1252")
    with pytest.raises(ValueError, match=r"story\.txt, line 2: byte 0xe9"):
        text.summarize(path)
    assert text.summarize(path, encoding="cp1252").chosen == ["Cafés close."]


@pytest.mark.parametrize(
    ("document", "options", "error", "message"),
    [
        ("", {}, ValueError, "holds no sentence"),
        ([], {}, ValueError, "No sentence has a word"),
        ("It is so. Or not.", {}, ValueError, "min_length=5"),
        ("reports/annual.pdf", {}, ValueError, "looks like a file's name"),
        (["Rivers flood.", math.nan], {}, TypeError, "Sentence 1 is nan"),
        (STORY, {"k": 6}, ValueError, "only 5 of the 6 sentences"),
        (STORY, {"min_length": 0}, ValueError, "at least 1"),
        (["Rivers flood."] * 20_001, {}, ValueError, "20,001 sentences, and the limit is 20,000"),
    ],
)
def test_bad_input_gets_its_cause(document, options, error, message):
    with pytest.raises(error, match=message):
        text.summarize(document, **options)


def test_costs_refuse_an_unsplit_text():
    with pytest.raises(TypeError, match="split_sentences first"):
        text.coding_costs("Rivers flood.")


def test_the_summary_is_the_best_pair_and_keeps_the_documents_positions():
    summary = text.summarize(" ".join(STORY), k=2)
    _, costs = plain_costs(STORY)
    best = min(costs[list(pair)].min(axis=0).sum() for pair in combinations(range(5), 2))
    assert summary.selection.objective == pytest.approx(best)
    assert summary.sentences == STORY
    assert summary.positions.tolist() in ([0, 5], [2, 5])  # These two pairs tie.
    assert summary.chosen == [STORY[position] for position in summary.positions]
    # "Green valleys bloom." shares words with sentence 2 alone.
    assert summary.to_frame()["stands for"].tolist() == [3 if 2 in summary.positions else 2, 2]
    assert repr(pickle.loads(pickle.dumps(summary))) == repr(summary)


def test_arguments_reach_select():
    assert text.summarize(STORY, k=1, keep=[5]).chosen == [STORY[5]]
    assert text.summarize(STORY, lam=1000).selection.lam == 1000
    assert len(text.summarize(datasets.load_document()).chosen) == 5


def test_html_shows_whole_sentences_as_text():
    sentence = "Never trust <script>alert(1)</script> " + "in a very long sentence " * 9 + "again."
    html = text.summarize([sentence])._repr_html_()
    assert "<script>" not in html
    assert sentence.replace("<", "&lt;").replace(">", "&gt;") in html
