"""Text from outside: make it safe to print, and take secrets out of it."""

import re
import unicodedata
from functools import lru_cache
from urllib.parse import unquote

from ecs_medic.redaction import CUT, without_secrets

REDACTED = "[redacted]"

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201a\u201b\u02bc", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u00a0\u202f", " ")
    | {"\u2026": "..."}
)
_ESCAPES = (
    r"(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,8}[@-~]|\x1b[\]PX^_][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)"
    r"|\x1b[ -/]{0,2}[0-~]"
)
# Colour codes that a logger has spelled out, or whose ESC was lost on the way.
_SPELLED_COLOURS = (
    r"(?i)(?:\\{1,2}(?:u001b|x1b|0?33|e)|#033|\^\[|\u241b)\[[\d;]{0,30}m"
    r"|\[\d[\d;]{0,30}m(?!s?\])"
)
# Invisible, though Unicode does not file them as control or format characters.
_BLANKS = r"[\u034f\u115f\u1160\u180b-\u180d\u3164\ufe00-\ufe0f\uffa0]"
_SIGNS = str.maketrans("\u2236\ua789\u02d0\ua78a\u00ab\u00bb\u2032\u2039\u203a", ':::=""\'<>')
_CYRILLIC_AND_GREEK = str.maketrans(
    "\u0430\u0441\u0501\u0435\u0456\u043a\u043e\u0440\u0455\u051d\u0443\u03bf"
    "\u0410\u0421\u0415\u0406\u041a\u041e\u0420\u0405\u0422\u0423"
    "\u0391\u0395\u039a\u039d\u039f\u03a1\u03a4\u03a5",
    "acdeikopswyoACEIKOPSTYAEKNOPTY",
)


def straighten(text: str) -> str:
    """Undo a word processor's quotes, dashes, spaces and ellipses."""
    return text.translate(_TYPOGRAPHY)


def without_escapes(text: str) -> str:
    return re.sub(_ESCAPES, "", text)


def plain(text: str, limit: int) -> str:
    """One line of at most `limit` characters that cannot move a cursor or reorder what is shown."""
    line = " ".join(without_escapes(text).split())
    if not line.isprintable():
        line = " ".join(_visible(line).split())
    if len(line) <= limit:
        return line
    return line[: limit - 1].rstrip() + "\u2026" if limit > 0 else ""


def _visible(text: str) -> str:
    return "".join(c for c in text if c.isspace() or unicodedata.category(c) not in ("Cc", "Cf", "Cs"))


@lru_cache(maxsize=256)  # every failed task of a deployment gives the same reason, at every pass
def redact(text: str) -> str:
    """Replace what looks like a credential or an e-mail address. ARNs, digests and ECS ids stay.

    It judges the text as a person would see it, so it is safe before or after any other cleaning.
    """
    shown = _visible(without_escapes(text))
    read = _as_read(shown).replace(REDACTED, CUT)
    safe = without_secrets(read)
    return shown if safe == read else safe.replace(CUT, REDACTED)


def _as_read(text: str) -> str:
    """One spelling for all that looks alike."""
    text = straighten(unicodedata.normalize("NFKC", re.sub(_BLANKS, "", text))).translate(_SIGNS)
    text = re.sub(r"\w+", _in_one_alphabet, re.sub(_SPELLED_COLOURS, "", text))
    text = re.sub(r"(?i)%(?:22|3[ad]|5[bd])", lambda sign: unquote(sign[0]), text.replace("&quot;", '"'))
    return re.sub(r"\s+", lambda gap: "\n" if "\n" in gap[0] else "\t" if "\t" in gap[0] else " ", text)


def _in_one_alphabet(word: re.Match[str]) -> str:
    latin = word[0].translate(_CYRILLIC_AND_GREEK)
    return latin if latin.isascii() and re.search("[A-Za-z]", word[0]) else word[0]
