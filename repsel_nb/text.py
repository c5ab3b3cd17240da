"""Representative sentences of a document, by the coding cost of Elhamifar, Sapiro and Vidal."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy import sparse

from .inputs.documents import (
    Document,
    check_not_title,
    checked_sentences,
    is_document,
    read_document,
)
from .inputs.sentences import sentences_of
from .inputs.words import bags_of_words
from .reporting import summary_html
from .selection import Selection, select

__all__ = ["TextSummary", "coding_costs", "split_sentences", "summarize"]

MAX_SENTENCES = 20_000
_DEFAULT_COUNT = 5
_BLOCK_ROWS = 256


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
        Made from `dissimilarities`, so its `names` are positions in `sentences`. Its `labels`
        are −1 for a sentence that shares no word with any representative.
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

    @property
    def unrepresented(self) -> np.ndarray:
        """Where the sentences stand that no representative stands for, ascending."""
        represented = self.dissimilarities.columns[self.selection.labels >= 0]
        return np.setdiff1d(np.arange(len(self.sentences)), represented)

    def to_frame(self) -> pd.DataFrame:
        """Each representative sentence, and how many sentences it stands for."""
        columns = {"sentence": self.chosen, "stands for": self.selection.sizes}
        return pd.DataFrame(columns, index=pd.Index(self.positions, name="position"))

    def _headline(self) -> str:
        headline = f"{len(self.positions)} of {len(self.sentences):,} sentences"
        left = len(self.unrepresented)
        return f"{headline}, leaving {left:,} unrepresented" if left else headline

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
    text: Document | Iterable[str],
    k: int | None = None,
    *,
    language: str = "en",
    min_length: int = 5,
    encoding: str = "utf-8",
    **select_arguments: Any,
) -> TextSummary:
    """Pick the sentences whose words encode the whole document most cheaply.

    This is `select(coding_costs(split_sentences(text)), k=k)`, except that a sentence which shares
    no word with any chosen one is left `unrepresented`. The costs take 8 N² bytes: 200 MB for
    5,000 sentences.

    Parameters
    ----------
    text : str, Path, open file or list of str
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
    1 of 4 sentences, leaving 2 unrepresented
    [0] Rivers flood.
    """
    if is_document(text):
        sentences = split_sentences(cast(Document, text), language=language, encoding=encoding)
        if isinstance(text, str) and sentences == [text.strip()]:
            check_not_title(sentences[0])
    else:
        sentences = checked_sentences(cast(Iterable[str], text))
    words = _Words(sentences, min_length)
    costs = words.costs()
    if k is None and select_arguments.get("lam") is None and select_arguments.get("alpha") is None:
        k = min(_DEFAULT_COUNT, len(costs))
    if k is not None and k > len(costs):
        raise ValueError(
            f"k={k}, but only {len(costs)} of the {len(sentences)} sentences have a word of at "
            f"least {min_length} characters."
        )
    selection = select(costs, k=k, **select_arguments)
    return TextSummary(sentences, costs, _credited(selection, words, costs.to_numpy()))


def _credited(selection: Selection, words: "_Words", costs: np.ndarray) -> Selection:
    """With each sentence labelled by its cheapest representative among those that share a word.

    All that share none cost the same, and `select` gives a tie to the first.
    """
    rows, labels = selection.representatives, selection.labels.copy()
    shares = words.matched(rows) > 0
    for target in np.flatnonzero(labels >= 0):
        if not shares[labels[target], target]:
            sharing = np.flatnonzero(shares[:, target])
            labels[target] = min(sharing, key=lambda at: costs[rows[at], target], default=-1)
    return replace(selection, labels=labels)


def split_sentences(text: Document, *, language: str = "en", encoding: str = "utf-8") -> list[str]:
    r"""A text's sentences, each on one line. Headings and list items count as sentences.

    Parameters
    ----------
    text : str, Path or open file
        The text, which may be hard-wrapped, or a plain-text file. A string names a file if it is
        one line that ends in .txt, .text, .md or .rst. Any other name or web address is refused.
    language : str
        A code such as "en" or "de", which decides what counts as an abbreviation.
    encoding : str
        Of a file without a byte-order mark, unless it is open in text mode.

    Examples
    --------
    >>> split_sentences("Dr. Lee came at\nnoon. Nobody else did.")
    ['Dr. Lee came at noon.', 'Nobody else did.']
    """
    return sentences_of(*read_document(text, encoding), language)


def coding_costs(sentences: Iterable[str], *, min_length: int = 5) -> pd.DataFrame:
    """The cost of encoding each sentence (column) with the words of each other one (row).

    With n_i words in sentence i and V distinct words in the document,

        D[i, j] = m_ij log(n_i) + (n_j - m_ij) log(V),

    where m_ij of sentence j's words match a word of sentence i. Two words match if one contains
    the other, ignoring case and punctuation. D is asymmetric, and its diagonal n_i log(n_i)
    counts against long sentences.

    In Chinese, Japanese, Korean, Thai, Lao, Khmer, Burmese and Tibetan, the words are overlapping
    runs of two to four characters, whatever `min_length` is, and match only if they are equal.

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
    if is_document(sentences):
        raise TypeError("coding_costs takes a list of sentences: call split_sentences first.")
    return _Words(checked_sentences(sentences), min_length).costs()


class _Words:
    """Which words each sentence has, and which it matches. Sentences with none are left out."""

    def __init__(self, sentences: list[str], min_length: int) -> None:
        if min_length < 1:
            raise ValueError(f"min_length is at least 1, not {min_length}.")
        bags = bags_of_words(sentences, min_length)
        if not bags:
            raise ValueError(
                f"No sentence has a word of at least min_length={min_length} characters."
            )
        if len(bags) > MAX_SENTENCES:
            raise ValueError(
                f"The text has {len(bags):,} sentences, and the limit is {MAX_SENTENCES:,}: "
                f"their costs would take {8e-9 * len(bags) ** 2:.1f} GB. Summarize it in parts."
            )

        vocabulary: dict[str, int] = {}
        words = [vocabulary.setdefault(w, len(vocabulary)) for bag in bags.values() for w in bag]
        self.positions, self.vocabulary_size = list(bags), len(vocabulary)
        self.lengths = np.array([len(bag) for bag in bags.values()])
        counts = sparse.csr_array((np.ones(len(words)), words, np.r_[0, self.lengths.cumsum()]))
        # covered[i, w] is 1 where word w matches some word of sentence i.
        self.covered = (counts @ _matches(vocabulary)).sign()
        self.counts_by_word = counts.T.tocsr()

    def matched(self, rows: slice | np.ndarray) -> np.ndarray:
        """m_ij for these rows i."""
        return (self.covered[rows] @ self.counts_by_word).toarray()

    def costs(self) -> pd.DataFrame:
        lengths, unmatched_cost = self.lengths, np.log(self.vocabulary_size)
        costs = np.empty((len(lengths), len(lengths)))
        for start in range(0, len(lengths), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            matched = self.matched(rows)
            costs[rows] = matched * np.log(lengths[rows, None])
            costs[rows] += (lengths - matched) * unmatched_cost
        return pd.DataFrame(costs, index=self.positions, columns=self.positions, copy=False)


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
