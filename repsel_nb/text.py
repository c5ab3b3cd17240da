"""Representative sentences of a document, by the coding cost of Elhamifar, Sapiro and Vidal."""

import os
import re
import textwrap
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sentencex
from scipy import sparse

from .inputs.decoding import read_text
from .reporting import summary_html
from .selection import Selection, select

__all__ = ["TextSummary", "coding_costs", "split_sentences", "summarize"]

MAX_SENTENCES = 20_000
_DEFAULT_COUNT = 5
_BLOCK_ROWS = 256
_FILE_NAME = re.compile(r"[^\n]*\.(txt|text|md|rst)", re.IGNORECASE)
# Quotation marks and brackets, but not apostrophes or the brackets of a citation such as [12].
_ENCLOSERS = re.compile(r"""["“”„«»‹›‘‚`()]|\[(?!\d+\])|(?<!\d)\]|(?<!\w)['’]|['’](?!\w)""")
_LIST_ITEM = re.compile(r"([*•▪]|#+|\(?\d{1,2}[.)]) ")


@dataclass(frozen=True, eq=False, repr=False)
class TextSummary:
    """A document's representative sentences.

    Attributes
    ----------
    sentences : list of str
        All of the document's sentences.
    dissimilarities : DataFrame
        From `coding_costs`, labelled by position in `sentences`.
    selection : Selection
        Made from `dissimilarities`, so its `names` are positions in `sentences`.
    """

    sentences: list[str]
    dissimilarities: pd.DataFrame
    selection: Selection

    @property
    def positions(self) -> np.ndarray:
        """Where the representatives stand in `sentences`, ascending."""
        return np.asarray(self.selection.names)

    @property
    def chosen(self) -> list[str]:
        """The representative sentences, in the document's order."""
        return [self.sentences[position] for position in self.positions]

    def to_frame(self) -> pd.DataFrame:
        """Each representative sentence, and how many sentences it stands for."""
        labels = self.selection.labels
        counts = np.bincount(labels[labels >= 0], minlength=len(self.positions))
        index = pd.Index(self.positions, name="position")
        return pd.DataFrame({"sentence": self.chosen, "stands for": counts}, index=index)

    def _headline(self) -> str:
        return f"{len(self.positions)} of {len(self.sentences):,} sentences"

    def __repr__(self) -> str:
        paragraphs = (
            textwrap.fill(f"[{position}] {sentence}", 88, subsequent_indent="    ")
            for position, sentence in zip(self.positions, self.chosen, strict=True)
        )
        return "\n".join([self._headline(), *paragraphs])

    def _repr_html_(self) -> str:
        with pd.option_context("display.max_colwidth", None):
            return summary_html([self._headline()], self.to_frame(), len(self.positions))


def summarize(
    text: str | os.PathLike[str] | Iterable[str],
    k: int | None = None,
    *,
    language: str = "en",
    min_length: int = 5,
    encoding: str = "utf-8",
    **select_arguments: Any,
) -> TextSummary:
    """Pick the sentences whose words encode the whole document most cheaply.

    This is `select(coding_costs(split_sentences(text)), k=k)`. The costs take 8 N² bytes: 200 MB
    for 5,000 sentences.

    Parameters
    ----------
    text : str, Path or list of str
        The text or its file, as for `split_sentences`, or sentences that are split already.
    k : int, optional
        How many sentences. Five, unless `lam` or `alpha` is given.
    language, encoding
        As for `split_sentences`.
    min_length
        As for `coding_costs`.
    **select_arguments
        Passed to `select`. `keep` and `ban` take positions among all the sentences.

    Examples
    --------
    >>> summarize("Rivers flood. Rivers flood green valleys. So? Green valleys bloom.", k=1)
    1 of 4 sentences
    [0] Rivers flood.
    """
    if isinstance(text, str | os.PathLike):
        sentences = split_sentences(text, language=language, encoding=encoding)
    else:
        sentences = list(text)
    costs = coding_costs(sentences, min_length=min_length)
    if k is None and select_arguments.get("lam") is None and select_arguments.get("alpha") is None:
        k = min(_DEFAULT_COUNT, len(costs))
    if k is not None and k > len(costs):
        raise ValueError(
            f"k={k}, but only {len(costs)} of the {len(sentences)} sentences have a word of at "
            f"least {min_length} characters."
        )
    return TextSummary(sentences, costs, select(costs, k=k, **select_arguments))


def split_sentences(
    text: str | os.PathLike[str], *, language: str = "en", encoding: str = "utf-8"
) -> list[str]:
    r"""A text's sentences, each on one line. Headings and list items count as sentences.

    Parameters
    ----------
    text : str or Path
        The text, which may be hard-wrapped, or a plain-text file. A string names a file if it is
        one line that ends in .txt, .text, .md or .rst.
    language : str
        A code such as "en" or "de", which decides what counts as an abbreviation.
    encoding : str
        Of a file without a byte-order mark.

    Examples
    --------
    >>> split_sentences("Dr. Lee came at\nnoon. Nobody else did.")
    ['Dr. Lee came at noon.', 'Nobody else did.']
    """
    source = "The text"
    if isinstance(text, os.PathLike) or _FILE_NAME.fullmatch(text):
        path = Path(text).expanduser()
        source, text = path.name, read_text(path, encoding)
    elif re.fullmatch(r"\S+\.[A-Za-z]{2,5}", text):
        raise ValueError(
            f"{text!r} looks like a file's name. Pass pathlib.Path({text!r}) if it is plain text, "
            "and otherwise save it as plain text first."
        )
    sentences = [
        sentence
        for paragraph in _paragraphs(text)
        for sentence in _sentences(paragraph, language)
        if any(map(str.isalpha, sentence))
    ]
    if not sentences:
        raise ValueError(f"{source} holds no sentence.")
    return sentences


def _sentences(paragraph: str, language: str) -> list[str]:
    # The splitter never cuts between quotation marks or brackets, so one stray mark would make
    # pages into a sentence. It sees spaces in their place.
    masked = _ENCLOSERS.sub(" ", paragraph)
    cuts = [0]
    for end in accumulate(map(len, sentencex.segment(language.lower(), masked))):
        gap = len(masked[cuts[-1] : end].rstrip()) + cuts[-1]
        between, following = paragraph[gap:end], paragraph[end : end + 1]
        # As in '"Why?" he asked.', lower case after a closing mark continues the sentence.
        if following and not (following.islower() and between.strip()):
            # Marks after the last space open the next sentence.
            cuts.append(end - len(re.split(r" (?<!« )", between)[-1]))
    return [paragraph[start:end].strip() for start, end in pairwise([*cuts, len(paragraph)])]


def _paragraphs(text: str) -> list[str]:
    """Paragraphs, headings and list items, with the line breaks of hard wrapping undone."""
    lines = "\n".join(" ".join(line.split()) for line in text.splitlines())
    pieces = []
    for block in filter(None, re.split(r"\n{2,}", lines.strip())):
        rows = block.split("\n")
        width = min(max(map(len, rows)), 80)
        pieces += ["\n", rows[0]]
        for above, row in pairwise(rows):
            # A line that left ample room for the next word was ended on purpose.
            room = len(above) + len(row.split()[0]) < 0.6 * width
            starts_anew = row[0].isalpha() and not row[0].islower()
            # Mid-sentence, a dash or a number may land at the start of a line by chance.
            marked = bool(_LIST_ITEM.match(row)) and not (row[0].isdigit() and above[-1].isalpha())
            dashed = row.startswith("- ") and (above.startswith("- ") or above[-1] in ".:")
            if marked or dashed or above.startswith("#") or (room and starts_anew):
                pieces.append("\n")
            elif not re.search(r"\w-$", above):
                pieces.append(" ")
            pieces.append(row)
    return "".join(pieces).split("\n")[1:]


def coding_costs(sentences: Iterable[str], *, min_length: int = 5) -> pd.DataFrame:
    """The cost of encoding each sentence (column) with the words of each other one (row).

    With n_i words in sentence i and V distinct words in the document,

        D[i, j] = m_ij log(n_i) + (n_j - m_ij) log(V),

    where m_ij of sentence j's words match a word of sentence i. Two words match if one contains
    the other, ignoring case and punctuation. D is asymmetric, and its diagonal n_i log(n_i)
    counts against long sentences. The method is for scripts that put spaces between words.

    Parameters
    ----------
    sentences : list of str
    min_length : int
        Shorter words are dropped. A sentence left with none has no row and no column.

    Returns
    -------
    DataFrame
        In nats, labelled on both axes by position in `sentences`.

    Examples
    --------
    >>> coding_costs(["Rivers flood.", "So?", "A river floods valleys."]).round(2)
          0    2
    0  1.39  3.0
    2  2.20  3.3

    References
    ----------
    Elhamifar, Sapiro and Vidal, "Finding Exemplars from Pairwise Dissimilarities via Simultaneous
    Sparse Recovery", section 4.2.3.
    """
    if isinstance(sentences, str):
        raise TypeError("coding_costs takes a list of sentences: call split_sentences first.")
    if min_length < 1:
        raise ValueError(f"min_length is at least 1, not {min_length}.")
    bags = _bags_of_words(list(sentences), min_length)
    if not bags:
        raise ValueError(f"No sentence has a word of at least min_length={min_length} characters.")
    if len(bags) > MAX_SENTENCES:
        raise ValueError(
            f"The text has {len(bags):,} sentences, and the limit is {MAX_SENTENCES:,}: their "
            f"costs would take {8e-9 * len(bags) ** 2:.1f} GB. Summarize it in parts."
        )

    vocabulary: dict[str, int] = {}
    words = [vocabulary.setdefault(word, len(vocabulary)) for bag in bags.values() for word in bag]
    lengths = np.array([len(bag) for bag in bags.values()])
    counts = sparse.csr_array((np.ones(len(words)), words, np.r_[0, lengths.cumsum()]))
    # covered[i, w] is 1 where word w matches some word of sentence i.
    covered = (counts @ _matches(vocabulary)).sign()
    counts_by_word = counts.T.tocsr()

    unmatched_cost = np.log(len(vocabulary))
    costs = np.empty((len(bags), len(bags)))
    for start in range(0, len(bags), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        matched = (covered[rows] @ counts_by_word).toarray()
        costs[rows] = matched * np.log(lengths[rows, None]) + (lengths - matched) * unmatched_cost
    return pd.DataFrame(costs, index=list(bags), columns=list(bags), copy=False)


def _bags_of_words(sentences: list[str], min_length: int) -> dict[int, list[str]]:
    """The words of each sentence that has any, by its position."""
    for position, sentence in enumerate(sentences):
        if not isinstance(sentence, str):
            raise TypeError(f"Sentence {position} is {sentence!r}, not a string.")
    folded = [unicodedata.normalize("NFKC", sentence).casefold() for sentence in sentences]
    # Punctuation, symbols and soft hyphens go; a dash, unlike a hyphen, also parts two words.
    table: dict[int, str] = {
        ord(character): " " if character in "–—" else ""
        for character in set("".join(folded))
        if unicodedata.category(character).startswith(("P", "S", "Cf"))
    }
    tokens = (sentence.replace("--", " ").translate(table).split() for sentence in folded)
    bags = ([word for word in words if len(word) >= min_length] for words in tokens)
    return {position: bag for position, bag in enumerate(bags) if bag}


def _matches(vocabulary: dict[str, int]) -> sparse.csr_array:
    """Words × words, positive where one contains the other.

    Looking up each word's substrings takes time in proportion to the vocabulary, where comparing
    all pairs takes its square.
    """
    lengths = sorted({len(word) for word in vocabulary})
    pairs = [
        (whole, part)
        for word, whole in vocabulary.items()
        for length in lengths
        for start in range(len(word) - length + 1)
        if (part := vocabulary.get(word[start : start + length])) is not None
    ]
    contains = sparse.csr_array((np.ones(len(pairs)), tuple(np.array(pairs).T)))
    return contains + contains.T
