"""A user's document, given as text, a path or an open file, and never a name taken for text."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, Any

from .decoding import decode, read_text

Document = str | os.PathLike[str] | IO[str] | IO[bytes]

# A longer line is prose, whatever it ends with. Windows allows a path this many characters.
_LONGEST_NAME = 260
_PLAIN_TEXT = (".txt", ".text", ".md", ".rst")
_FORMATTED = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".epub", ".html", ".htm", ".ipynb")
_ADDRESS = re.compile(r"([a-z]+://|www\.)\S+", re.IGNORECASE)
_PATH = re.compile(r"([A-Za-z]:[\\/]|(~|\.{0,2})/\w|\\\\).*[^.!?]|.*\.[A-Za-z][A-Za-z0-9]{1,7}")
# A sentence may end with a web or e-mail address, which is no file's extension.
_ENDS_IN_ADDRESS = re.compile(r".* (\S+://\S+|www\.\S+|\S+\.(com|org|net|edu|gov))")


def is_document(value: Any) -> bool:
    """Whether this is one whole text, and not a list of sentences."""
    return isinstance(value, str | bytes | bytearray | os.PathLike) or hasattr(value, "read")


def read_document(document: Document, encoding: str) -> tuple[str, str]:
    """The text, and what to call it in errors."""
    if isinstance(document, str):
        name = _bare(document)
        if _ADDRESS.fullmatch(name):
            raise ValueError(
                f"{name!r} is a web address, and nothing is downloaded. Save the page as plain "
                "text, and pass that file."
            )
        if not _is_name(name):
            return document, "The text"
        if not name.lower().endswith(_PLAIN_TEXT):
            raise _name_error(name)
        document = Path(name)
    if isinstance(document, os.PathLike):
        path = Path(document).expanduser()
        _check_plain(path.name)
        return read_text(path, encoding), path.name
    if hasattr(document, "read"):
        return _read_open_file(document, encoding)
    advice = "Decode bytes first" if is_document(document) else "A list can go to summarize"
    raise TypeError(
        f"A text is a string, a path or an open file, not {type(document).__name__}. {advice}."
    )


def check_not_title(sentence: str) -> None:
    """Refuse a whole document of a few words with no full stop, such as "My thesis (final)"."""
    last = sentence.rstrip(")]”’»」』\"'/\\")[-1]
    if len(sentence) <= _LONGEST_NAME and unicodedata.category(last) != "Po":
        raise _name_error(sentence)


def _name_error(name: str) -> ValueError:
    """What to say of a string that seems to name a document."""
    _check_plain(name)
    return ValueError(
        f"{name!r} looks like a file's name. Pass pathlib.Path({name!r}) if it is plain text, and "
        "otherwise save it as plain text first. If this is the text itself, pass io.StringIO(text)."
    )


def checked_sentences(sentences: Iterable[str]) -> list[str]:
    """The sentences as a list, unless they are the names of files or of a table's columns."""
    if isinstance(sentences, Mapping) or hasattr(sentences, "columns"):
        raise TypeError(
            f"A {type(sentences).__name__} would be read as its headings. Pass the sentences "
            'alone, such as table["text"] or mapping.values().'
        )
    sentences = list(sentences)
    if sentences and all(
        isinstance(item, os.PathLike) or (isinstance(item, str) and _is_name(_bare(item)))
        for item in sentences
    ):
        raise ValueError(
            f"These look like names of files, such as {str(sentences[0])!r}, and not sentences. "
            "Pass [s for name in names for s in split_sentences(pathlib.Path(name))]."
        )
    for position, sentence in enumerate(sentences):
        if not isinstance(sentence, str):
            raise TypeError(f"Sentence {position} is {sentence!r}, not a string.")
    return sentences


def _bare(text: str) -> str:
    """Without the spaces and quotation marks that come with a copied path."""
    return text.strip().strip("\"'")


def _is_name(text: str) -> bool:
    if "\n" in text:
        return False
    if os.path.isfile(os.path.expanduser(text)) or _ADDRESS.fullmatch(text):
        return True
    is_short = len(text) <= _LONGEST_NAME
    return is_short and bool(_PATH.fullmatch(text)) and not _ENDS_IN_ADDRESS.fullmatch(text)


def _check_plain(name: str) -> None:
    if name.lower().endswith(_FORMATTED):
        raise ValueError(
            f"{name!r} looks like a file's name, and that kind of file is not plain text. Save or "
            "export it as a .txt file, and pass that."
        )


def _read_open_file(file: Any, encoding: str) -> tuple[str, str]:
    name = getattr(file, "name", None)
    name = os.path.basename(name) if name and isinstance(name, str) else "The open file"
    _check_plain(name)
    try:
        content = file.read()
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{name} was opened as {error.encoding} text, which it is not. Open it with its own "
            'encoding: encoding="cp1252" is what Windows uses for Western European languages.'
        ) from None
    if not content:
        raise ValueError(f"{name} is empty, or has been read to its end already: open it again.")
    if isinstance(content, str):  # It may still hold a byte-order mark, or NULs.
        content, encoding = content.encode(errors="replace"), "utf-8"
    return decode(content, name, encoding), name
