"""A sentence to the words that the coding cost compares, in scripts with spaces or without."""

import unicodedata
from functools import cache
from itertools import groupby

# Where spaces do not mark words, overlapping runs of about a word's length stand in for them.
# Korean has spaces, but joins endings to words that are mostly two syllables long. Hiragana
# mostly spells grammar, as short words do in English, so it counts only in a sentence that has
# nothing else.
_RUN_LENGTHS = {
    "CJK": 2,
    "HANGUL": 2,
    "KATAKANA": 3,
    "HIRAGANA": 3,
    "THAI": 4,
    "LAO": 4,
    "KHMER": 4,
    "MYANMAR": 4,
    "TIBETAN": 4,
}
_ALIASES = {"IDEOGRAPHIC": "CJK", "KATAKANA-HIRAGANA": "KATAKANA"}  # For 々 and ー.


@cache
def script(character: str) -> str | None:
    """The script of a letter or vowel sign, if its words are not found by their spaces."""
    name = unicodedata.name(character, "").partition(" ")[0]
    name = _ALIASES.get(name, name)
    return name if name in _RUN_LENGTHS and unicodedata.category(character)[0] in "LM" else None


def bags_of_words(sentences: list[str], min_length: int) -> dict[int, list[str]]:
    """The words of each sentence that has any, by its position."""
    folded = [unicodedata.normalize("NFKC", sentence).casefold() for sentence in sentences]
    characters = set("".join(folded))
    # Punctuation, symbols and soft hyphens go; a dash, unlike a hyphen, also parts two words.
    table: dict[int, str] = {
        ord(character): " " if character in "–—" else ""
        for character in characters
        if unicodedata.category(character).startswith(("P", "S", "Cf"))
    }
    unspaced = set(filter(script, characters))

    def spaced_words(text: str) -> list[str]:
        words = text.replace("--", " ").translate(table).split()
        return [word for word in words if len(word) >= min_length]

    def words(sentence: str) -> list[str]:
        if unspaced.isdisjoint(sentence):
            return spaced_words(sentence)
        bag, grammar = [], []
        for name, letters in groupby(sentence, script):
            text = "".join(letters)
            if name == "HIRAGANA":
                grammar += _runs(text, _RUN_LENGTHS[name])
            else:
                bag += _runs(text, _RUN_LENGTHS[name]) if name else spaced_words(text)
        return bag or grammar

    return {position: bag for position, bag in enumerate(map(words, folded)) if bag}


def _runs(text: str, length: int) -> list[str]:
    """Every run of this length, or the whole text if it is shorter.

    Spaces around each keep one from containing another, so that only equal runs match.
    """
    return [f" {text[at : at + length]} " for at in range(max(len(text) - length, 0) + 1)]
