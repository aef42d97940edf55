"""Tables for the tests of saved models."""

import numpy as np
import pandas as pd


def customers(n=240, seed=0):
    """Three segments in numbers, skewed money, words and dates; with ids and a few gaps."""
    rng = np.random.default_rng(seed)
    segment = np.arange(n) % 3
    days = 400 * segment + rng.integers(200, size=n)
    frame = pd.DataFrame(
        {
            "customer_id": [f"cust-{seed}-{row:04}" for row in range(n)],
            "age": np.round(25 + 18 * segment + rng.normal(0, 3, n), 1),
            "spend": np.round(np.exp(3 + segment + rng.normal(0, 0.4, n)), 2),
            "visits": rng.poisson(3 + 6 * segment),
            "plan": np.array(["basic", "plus", "01"])[segment],
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
        }
    )
    frame.loc[5::40, "age"] = np.nan
    return frame, segment


def patients(n=60, n_genes=2000, seed=0):
    """Three subtypes, which differ in a tenth of the genes."""
    subtypes = np.random.default_rng(0).normal(0, 3, (3, n_genes)) * (np.arange(n_genes) % 10 == 0)
    return (
        8 + subtypes[np.arange(n) % 3] + np.random.default_rng(seed + 1).normal(size=(n, n_genes))
    )


def orders(n_buyers, each=5, seed=0):
    """Each buyer has a few rows, all in one segment."""
    frame, segment = customers(n_buyers * each, seed)
    buyers = [f"Buyer {row % n_buyers} Smith" for row in range(len(frame))]
    return frame.drop(columns="customer_id").assign(buyer=buyers), segment
