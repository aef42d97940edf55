from deapclust._base.docstrings import shared_entries

SHARED = """
    Parameters
    ----------
    rng : Generator
        Shared.
    size : int
        Shared.
    unused : int
    **options
        Two lines,
        both shared.

    Returns
    -------
    int
    """


def test_entries_are_filled_in_the_order_of_the_signature_and_own_ones_stand():
    @shared_entries(SHARED)
    def draw(size, rng, **options):
        """Draw.

        Parameters
        ----------
        size : int
            Its own.

        Examples
        --------
        >>> 1
        1
        """

    assert draw.__doc__.splitlines() == [
        *["Draw.", "", "Parameters", "----------", "size : int", "    Its own."],
        *["rng : Generator", "    Shared.", "**options", "    Two lines,", "    both shared."],
        *["", "Returns", "-------", "int", "", "Examples", "--------", ">>> 1", "1"],
    ]
