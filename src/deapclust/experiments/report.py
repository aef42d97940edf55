"""A study's report.html."""

import json
from typing import Any

import pandas as pd

from deapclust.experiments.measures import MEASURES
from deapclust.experiments.tables import StudyResult
from deapclust.reports import studies
from deapclust.reports.page import render_page


def study_page(result: StudyResult, provenance: dict[str, Any]) -> str:
    """Report on a study.

    Parameters
    ----------
    result : StudyResult
        The study's runs and tables.
    provenance : dict
        The content of provenance.json, with the keys "versions", "data" and "study".

    Returns
    -------
    str
        One self-contained HTML page.
    """
    failures = result.failures.groupby(["dataset", "algorithm", "objective", "error"], sort=False)
    hashes = provenance["data"].items()
    return render_page(
        "study.html",
        title=result.description.title,
        result=result,
        plots=studies,
        measures=MEASURES,
        failures=failures.size().reset_index(name="runs"),
        versions=pd.DataFrame(provenance["versions"]),
        hashes=pd.DataFrame(hashes, columns=["dataset", "hash of the prepared data"]),
        settings=json.dumps(provenance["study"], indent=2, default=repr, ensure_ascii=False),
    )
