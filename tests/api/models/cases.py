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
