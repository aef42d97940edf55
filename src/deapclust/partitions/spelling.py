"""Words that differ only by case or spacing: one word where that is plain, else two."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

# With this many letters, no two real words differ only by case.
LONG_WORD = 5
# With fewer than this many, case often matters, as in the genotypes AA, Aa and aa.
SHORT_WORD = 3
# A spelling with at most this share of its word's cells is a slip.
SLIP_SHARE = 0.1
_NOT_SPELLING = re.compile(r"(?<!\d) | (?!\d)|\.$")


@dataclass(frozen=True)
class Spellings:
    """`usual` maps a variant to its word's most frequent spelling. `apart` were not merged."""

    usual: dict[str, str] = field(default_factory=dict)
    apart: list[list[str]] = field(default_factory=list)

    def notes(self, where: str) -> list[str]:
        merged = [f"{variant!r} as {word!r}" for variant, word in self.usual.items()]
        more = f", and {len(merged) - 3:,} more" if len(merged) > 3 else ""
        notes = [f"{where}, read {', '.join(merged[:3])}{more}."] if merged else []
        for first, second, *_ in self.apart[:1]:
            notes.append(f"{where}, took {first!r} and {second!r} as different.")
        return notes


def spelling_key(word: str) -> str:
    return _NOT_SPELLING.sub("", word.casefold())


def find_spellings(counts: Mapping[str, int]) -> Spellings:
    """Group the words, given how many cells hold each."""
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for word, count in counts.items():
        groups[spelling_key(word)][word] = count
    twins = [group for key, group in groups.items() if len(group) > 1 and _count_letters(key)]
    is_careless = any(_is_one_word(group, False) for group in twins)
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
    n_letters = _count_letters(next(iter(group)))
    if n_letters >= LONG_WORD:
        return True
    if not all(word in (word.lower(), word.upper(), word.title()) for word in group):
        return False  # such as the vowel sounds hid and hId
    is_slip = len(group) == 2 and min(group.values()) <= SLIP_SHARE * group.total()
    return n_letters >= SHORT_WORD or is_slip or is_careless


def _count_letters(word: str) -> int:
    return sum(character.isalpha() for character in word)
