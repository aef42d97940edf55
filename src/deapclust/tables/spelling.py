"""Words that differ only by case or spacing: one word where that is plain, else two."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from deapclust._base.notes import quoting

# With fewer letters than this, case often matters, as in the chords I and i.
SHORT_WORD = 3
LONG_WORD = 5
# A spelling with at most this share of its word's cells is a slip.
SLIP_SHARE = 0.1
_GENOTYPE = re.compile(r"(?:([a-z])\1)+")
_NOT_SPELLING = re.compile(r"(?<!\d) | (?!\d)|\.$")


@dataclass(frozen=True)
class Spellings:
    """`usual` maps a variant to its word's most frequent spelling. `apart` were not merged."""

    usual: dict[str, str] = field(default_factory=dict)
    apart: list[list[str]] = field(default_factory=list)

    def notes(self, where: str) -> list[str]:
        merged = [f"{variant!r} as {word!r}" for variant, word in self.usual.items()]
        more = f", and {len(merged) - 3:,} more" if len(merged) > 3 else ""
        notes = []
        if merged:
            read = f"{where}, read {', '.join(merged[:3])}{more}."
            notes.append(quoting(read, f"{where}, took some spellings as one word."))
        for first, second, *_ in self.apart[:1]:
            took = f"{where}, took {first!r} and {second!r} as different."
            notes.append(quoting(took, f"{where}, took some spellings as different words."))
        return notes


def spelling_key(word: str) -> str:
    return _NOT_SPELLING.sub("", word.casefold())


def find_spellings(counts: Mapping[str, int]) -> Spellings:
    """Group the words, given how many cells hold each."""
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for word, count in counts.items():
        groups[spelling_key(word)][word] = count
    twins = [group for key, group in groups.items() if len(group) > 1 and _count_letters(key)]
    is_careless = all(map(_is_plainly_cased, twins)) and any(_is_one_word(g, False) for g in twins)
    spellings = Spellings()
    for group in twins:
        word, *variants = sorted(group, key=lambda spelling: (-group[spelling], spelling))
        if _is_one_word(group, is_careless):
            spellings.usual.update(dict.fromkeys(variants, word))
        else:
            spellings.apart.append([word, *variants])
    return spellings


def _is_one_word(group: Counter[str], is_careless: bool) -> bool:
    """`is_careless` tells that the same cells spell another word in several ways."""
    is_long = _count_letters(next(iter(group))) >= SHORT_WORD
    is_slip = len(group) == 2 and min(group.values()) <= SLIP_SHARE * group.total()
    return _is_plainly_cased(group) and (is_long or is_slip or is_careless)


def _is_plainly_cased(group: Counter[str]) -> bool:
    """Unlike the vowel sounds hid and hId, or the genotypes AA and aa."""
    if _GENOTYPE.fullmatch(spelling_key(next(iter(group)))):
        return False
    odd = [w for w in group if w not in (w.lower(), w.upper(), w.title(), w.capitalize())]
    # One odd spelling of a long word is its proper one, such as McDonald.
    return not odd or (len(odd) == 1 and len(odd[0]) >= LONG_WORD)


def _count_letters(word: str) -> int:
    return sum(character.isalpha() for character in word)


def tidy_text(text: str) -> str:
    """One spelling for texts that look the same. Case matters."""
    return " ".join(unicodedata.normalize("NFKC", text).split())
