"""A user's text file to a string."""

import codecs
from pathlib import Path

import webencodings


def read_text(path: Path, encoding: str) -> str:
    return decode(path.read_bytes(), path.name, encoding)


def decode(data: bytes, name: str, encoding: str) -> str:
    """A file's text, in the encoding of its byte-order mark or else in `encoding`.

    Nothing is guessed: the older code pages decode each other's bytes into the wrong letters.
    """
    codec = webencodings.Encoding(encoding, codecs.lookup(encoding))
    try:
        text, _ = webencodings.decode(data, codec, errors="strict")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{name}, line {line}: byte {error.object[error.start]:#x} is not {encoding} "
            'text. Save the file as UTF-8, or name its encoding: encoding="cp1252" is what '
            "Windows uses for Western European languages."
        ) from None
    if "\0" in text:
        raise ValueError(
            f"{name} holds NUL bytes, so it is not plain text in {encoding}. Save it as "
            "UTF-8 text, or name its encoding with encoding=."
        )
    return text
