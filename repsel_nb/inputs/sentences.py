"""A text to its sentences."""

import re
import unicodedata
from collections import Counter
from itertools import accumulate, pairwise

import sentencex

from .words import script

# Quotation marks and brackets, but not apostrophes or the brackets of a citation such as [12].
_ENCLOSERS = re.compile(
    r"""["“”„«»‹›‘‚`()（）「」『』《》【】]|\[(?!\d+\])|(?<!\d)\]|(?<!\w)['’]|['’](?!\w)"""
)
_LIST_ITEM = re.compile(r"([*•▪]|#+|\(?\d{1,2}[.)]) ")
_CLOSERS = "”’)）」』》】"
_QUOTED = ("」と", "』と", "」っ")
# Those of Khmer and Tibetan, which the splitter does not know.
_OTHER_FULL_STOPS = re.compile("[។៕།༎]")


def sentences_of(text: str, source: str, language: str) -> list[str]:
    """The sentences that hold a letter. `source` names the text in errors."""
    letters = {letter: count for letter, count in Counter(text).items() if letter.isalpha()}
    unmarked = sum(count for letter, count in letters.items() if script(letter) in ("THAI", "LAO"))
    if 2 * unmarked > sum(letters.values()):
        raise ValueError(
            f"{source} is in Thai or Lao, which have no mark for the end of a sentence. Pass "
            "summarize a list of sentences: text.splitlines(), if each is on a line of its own."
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
    masked = _OTHER_FULL_STOPS.sub("。", _ENCLOSERS.sub(" ", paragraph))
    cuts = [0]
    for end in accumulate(map(len, sentencex.segment(language.lower(), masked))):
        gap = len(masked[cuts[-1] : end].rstrip()) + cuts[-1]
        between, following = paragraph[gap:end], paragraph[end : end + 1]
        # As in '"Why?" he asked.', lower case after a closing mark continues the sentence.
        # So does the particle after a Japanese quotation.
        continues = (following.islower() and between.strip()) or between + following in _QUOTED
        if following and not continues:
            # Marks after the last space open the next sentence. With no space, some close this one.
            *closing, opening = re.split(r" (?<!« )", between)
            cuts.append(end - len(opening if closing else opening.lstrip(_CLOSERS)))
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
            word = row[0] if _is_unspaced(row[0]) else row.split()[0]
            room = len(above) + len(word) < 0.6 * width
            starts_anew = row[0].isalpha() and not row[0].islower()
            # Mid-sentence, a dash or a number may land at the start of a line by chance.
            marked = bool(_LIST_ITEM.match(row)) and not (row[0].isdigit() and above[-1].isalpha())
            dashed = row.startswith("- ") and (above.startswith("- ") or above[-1] in ".:")
            if marked or dashed or above.startswith("#") or (room and starts_anew):
                pieces.append("\n")
            elif not (re.search(r"\w-$", above) or _is_unspaced(above[-1] + row[0])):
                pieces.append(" ")
            pieces.append(row)
    return "".join(pieces).split("\n")[1:]


def _is_unspaced(characters: str) -> bool:
    """Whether all are Chinese or Japanese, where a line may break anywhere."""
    return all(
        unicodedata.east_asian_width(character) in "WF" and script(character) != "HANGUL"
        for character in characters
    )
