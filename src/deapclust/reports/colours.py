"""The report's colours. A cluster's number has the same colour in every chart and at every k."""

import matplotlib as mpl
from matplotlib.colors import to_hex

MISSING = "#c9ced4"


def _palette(name: str) -> list[str]:
    colour_map = mpl.colormaps[name]
    return [to_hex(colour_map(place)) for place in range(colour_map.N)]


_PAIRS, _FOURS = _palette("tab20"), _palette("tab20b")
# Strong colours come first, since a pale dot on the map means doubt.
_CLUSTERS = [*_PAIRS[::2], *_FOURS[::4], *_FOURS[2::4], *_PAIRS[1::2]]
_WORDS = [
    *("#332288", "#ddcc77", "#44aa99", "#882255", "#88ccee"),
    *("#999933", "#cc6677", "#117733", "#aa4499", "#f2a97e"),
]


def cluster_colour(cluster: int) -> str:
    return _CLUSTERS[cluster % len(_CLUSTERS)]


def word_colours(first: int) -> list[str]:
    """Colours for an annotation's words, unlike the clusters', from the `first` on."""
    first %= len(_WORDS)
    return [*_WORDS[first:], *_WORDS[:first]]
