"""Documents as people give them: names, open files, other scripts, and unrelated sentences."""

import io
import pathlib
import re
import tempfile
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from repsel_nb import datasets, text
from tests.test_text import STORY

WRAPPED = "Zoë saw the rivers\nflood. Green valleys\r\nbloom."
UNWRAPPED = ["Zoë saw the rivers flood.", "Green valleys bloom."]
ENTRY_POINTS = pytest.mark.parametrize("call", [text.summarize, text.split_sentences])


@ENTRY_POINTS
@pytest.mark.parametrize(
    "name",
    [
        "My Thesis.pdf",
        "My Thesis.PDF\n",
        "Ch. 1. Rivers and valleys.docx",
        r'"C:\Users\Zoë\My Documents\final draft.odt"',
        r"C:\Users\Zoë\final draft",
        "~/papers/final draft",
        "reading notes.markdown",
        "lecture one.mp4",
        "毕业 论文.pdf",
        "https://example.org/reports/annual",
        "https://example.org/annual.txt",
    ],
)
def test_a_name_is_not_taken_for_the_text(call, name):
    with pytest.raises(ValueError, match=r"looks like a file's name|is a web address"):
        call(name)


@ENTRY_POINTS
def test_a_file_without_an_extension_is_refused_with_advice_that_works(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("field notes").write_text(WRAPPED, "utf-8")
    with pytest.raises(ValueError, match=r"pathlib\.Path\('field notes'\)"):
        call("field notes")
    assert text.summarize(Path("field notes")).sentences == UNWRAPPED


@pytest.mark.parametrize("name", ["drafts/My Thesis", "My Thesis (final)", "drafts/"])
def test_a_few_words_are_summarized_only_if_they_are_said_to_be_the_text(name):
    with pytest.raises(ValueError, match=r"io\.StringIO"):
        text.summarize(name)
    assert text.summarize(io.StringIO(name)).chosen == [name]


def test_a_copied_path_is_read(tmp_path):
    (tmp_path / "my story.txt").write_text(WRAPPED, "utf-8")
    assert text.split_sentences(f' "{tmp_path}/my story.txt"\n') == UNWRAPPED


@pytest.mark.parametrize(
    "sentences",
    [
        ["Rivers flood.", "Write to floods@example.org"],
        ["Rivers flood.", "See https://example.org/floods.html"],
        ["Rivers flood.", "It is all in report.pdf."],
        ["Rivers flood.", "They rose by 3.5"],
        ["“Rivers flood.”"],
        ["a transcript has no full stops " * 10 + "at all"],
        ["Rivers flood."] * 30 + ["The rest is in notes.txt"],
    ],
)
def test_prose_that_mentions_a_name_is_prose(sentences):
    assert text.summarize(" ".join(sentences)).sentences == sentences


@ENTRY_POINTS
@pytest.mark.parametrize(("name", "content"), [("a.pdf", "%PDF-1.4 stream"), ("a.rtf", r"{\rtf1}")])
def test_a_formatted_file_is_not_read_as_plain_text(call, tmp_path, name, content):
    path = tmp_path / name
    path.write_text(content)
    with path.open() as file:
        for document in (str(path), path, file):
            with pytest.raises(ValueError, match=rf"{name}.*not plain text.*\.txt"):
                call(document)


@pytest.mark.parametrize("call", [text.summarize, text.coding_costs])
@pytest.mark.parametrize("kind", [str, Path])
def test_a_list_of_names_is_refused_with_advice_that_works(call, kind, tmp_path):
    names = [kind(tmp_path / name) for name in ("first draft.txt", "second draft.txt")]
    for name in names:
        Path(name).write_text(WRAPPED, "utf-8")
    with pytest.raises(ValueError, match="names of files") as error:
        call(names)
    advice = str(error.value).partition("Pass ")[2].removesuffix(".")
    scope = {"names": names, "split_sentences": text.split_sentences, "pathlib": pathlib}
    assert eval(advice, scope) == 2 * UNWRAPPED


@pytest.mark.parametrize("call", [text.summarize, text.coding_costs])
def test_a_tables_headings_are_not_its_sentences(call):
    for table in ({"review": STORY}, pd.DataFrame({"review": STORY})):
        with pytest.raises(TypeError, match="read as its headings"):
            call(table)
    assert text.summarize(table["review"]).sentences == STORY


@pytest.mark.parametrize(
    ("saved", "opened"),
    [
        ("utf-8", {"encoding": "utf-8"}),
        ("utf-8-sig", {"encoding": "utf-8"}),
        ("cp1252", {"encoding": "cp1252"}),
        ("utf-8", {"mode": "rb"}),
        ("utf-16", {"mode": "rb"}),
    ],
)
def test_an_open_file_reads_as_its_text(tmp_path, saved, opened):
    path = tmp_path / "story"
    path.write_bytes(WRAPPED.encode(saved))
    with path.open(**opened) as file:
        assert text.summarize(file).sentences == UNWRAPPED
        with pytest.raises(ValueError, match="story is empty, or has been read to its end"):
            text.summarize(file)
        file.seek(0)
        assert text.split_sentences(file) == UNWRAPPED


def test_files_without_a_name_are_read_too():
    assert (
        text.split_sentences(io.BytesIO(WRAPPED.encode("cp1252")), encoding="cp1252") == UNWRAPPED
    )
    with tempfile.TemporaryFile("w+", encoding="utf-8") as file:
        file.write(WRAPPED)
        file.seek(0)
        assert text.split_sentences(file) == UNWRAPPED


def test_a_file_opened_in_the_wrong_encoding_is_named(tmp_path):
    (tmp_path / "a.txt").write_text(WRAPPED, "cp1252")
    with (
        open(tmp_path / "a.txt", encoding="utf-8") as file,
        pytest.raises(ValueError, match=r"a\.txt was opened as utf-8"),
    ):
        text.summarize(file)


@pytest.mark.parametrize("document", [io.StringIO(WRAPPED), Path("a.txt"), b"Rivers flood."])
def test_costs_refuse_every_unsplit_document(document):
    with pytest.raises(TypeError, match="split_sentences first"):
        text.coding_costs(document)


@ENTRY_POINTS
def test_bytes_are_refused(call):
    with pytest.raises(TypeError, match="Decode bytes first"):
        call(b"Rivers flood.")


# Model-written: three sentences on rain or rivers, then three on markets or trains.
TWO_TOPICS = {
    "Chinese": "春天河水上涨。|河水淹没了山谷。|山谷里的河水很冷！|"
    "股票市场今天下跌。|投资者卖出股票。|市场还会下跌吗？",
    "Japanese": "今日は大雨が降っています。|明日も大雨でしょう。|大雨の日は傘が必要です。|"
    "電車が遅れています。|電車はホームに着きました。|ホームで電車を待っています。",
    "hiragana": "あめがふる。|きょうもあめがふった。|あめがすき。|"
    "でんしゃにのる。|でんしゃはながい。|あかいでんしゃだ。",
    "Korean": "봄에 강물이 넘친다. |강물은 차갑다. |계곡의 강물을 보았다. |"
    "주식 시장이 내렸다. |투자자는 주식을 팔았다. |주식은 비싸다.",
    "Khmer": "ភ្លៀងធ្លាក់ខ្លាំង។ |ថ្ងៃនេះមានភ្លៀង។ |ខ្ញុំចូលចិត្តភ្លៀង។ |ផ្សារបើកហើយ។ |គាត់ទៅផ្សារ។ |ផ្សារធំណាស់។",
    "Thai": "วันนี้ฝนตกหนัก|พรุ่งนี้ฝนตกอีก|ฝนตกทั้งคืน|ตลาดหุ้นปิดแล้ว|เขาซื้อหุ้นในตลาด|ตลาดหุ้นขึ้น",
}


@pytest.mark.parametrize("language", TWO_TOPICS)
def test_two_topics_get_a_sentence_each_in_any_script(language):
    sentences = [sentence.strip() for sentence in TWO_TOPICS[language].split("|")]
    document = sentences if language == "Thai" else TWO_TOPICS[language].replace("|", "")
    summary = text.summarize(document, k=2)
    assert summary.sentences == sentences
    assert summary.selection.labels.tolist() == [0, 0, 0, 1, 1, 1]


def test_chinese_costs_worked_by_hand():
    # The words are 河水, 水上, 上涨; and 河水, 用, python. No pair spans a comma.
    costs = text.coding_costs(["河水上涨。", "河水，用Python"])
    three, five = np.log([3, 5])
    np.testing.assert_allclose(
        costs, [[3 * three, three + 2 * five], [three + 2 * five, 3 * three]]
    )


@ENTRY_POINTS
def test_unsplit_thai_is_refused_with_advice_that_works(call):
    document = TWO_TOPICS["Thai"].replace("|", "\n")
    with pytest.raises(ValueError, match=r"Thai or Lao.*text\.splitlines\(\)"):
        call(document)
    assert len(text.summarize(document.splitlines(), k=2).chosen) == 2
    assert len(text.split_sentences("The word for rain is ฝน in Thai. It fell.")) == 2


@pytest.mark.parametrize(
    "sentences",
    [
        ["他说：“好。”", "她走了。", "“为什么？”", "（下雨了。）", "今天3.5度！"],
        ["彼は「行こう。」と言った。", "「はい。」", "「閉じない。", "猫が好き。", "終わり。"],
        ["ང་འགྲོ།", "ཁོ་ཡོང་།"],
    ],
)
def test_marks_stay_with_their_sentence_where_no_space_parts_them(sentences):
    assert text.split_sentences("".join(sentences)) == sentences


@pytest.mark.parametrize("language", ["Chinese", "Japanese", "Korean"])
@pytest.mark.parametrize("width", [14, 19, 25])
def test_hard_wrapping_cuts_no_word_and_joins_none(language, width):
    document = TWO_TOPICS[language].replace("|", "")
    assert text.split_sentences(textwrap.fill(document, width)) == text.split_sentences(document)


def shares_a_word(one, other):
    words = [
        re.findall(r"\w{5,}", re.sub(r"[^\w\s]", "", re.sub("--|[–—]", " ", s.lower())))
        for s in (one, other)
    ]
    return any(a in b or b in a for a in words[0] for b in words[1])


def assert_credit_follows_shared_words(summary):
    alone = [
        position
        for position, sentence in enumerate(summary.sentences)
        if not any(shares_a_word(sentence, chosen) for chosen in summary.chosen)
    ]
    assert summary.unrepresented.tolist() == alone
    assert summary.to_frame()["stands for"].sum() + len(alone) == len(summary.sentences)
    for position, label in zip(summary.dissimilarities, summary.selection.labels, strict=True):
        assert label < 0 or shares_a_word(summary.sentences[position], summary.chosen[label])


def test_the_speechs_first_representative_is_not_credited_with_strangers():
    summary = text.summarize(datasets.load_document(), k=4)
    assert_credit_follows_shared_words(summary)
    assert summary.to_frame()["stands for"].iloc[0] == 54 - 36
    assert "leaving 36 unrepresented" in repr(summary)
    assert "leaving 36 unrepresented" in summary._repr_html_()


# So few words that a sentence may be as long as the dictionary, where a match saves nothing.
FEW_WORDS = st.lists(st.sampled_from(["river", "rivers", "market", "valley", "so"]), max_size=6)


@settings(max_examples=40, deadline=None)
@given(
    st.lists(FEW_WORDS.map(" ".join), max_size=6), st.sampled_from([{"k": 1}, {"k": 2}, {"lam": 2}])
)
def test_credit_needs_a_shared_word(sentences, options):
    summary = text.summarize([*sentences, "river", "market"], **options)
    assert_credit_follows_shared_words(summary)


def test_a_sentence_that_pays_the_outlier_cost_stays_unrepresented():
    summary = text.summarize(STORY, k=1, keep=[0], outlier_cost=3)
    assert summary.unrepresented.tolist() == [1, 2, 3, 4, 5]
