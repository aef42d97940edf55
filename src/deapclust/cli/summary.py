"""The few lines that tell a user what was found."""

import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np

from deapclust._base.arrays import Ints
from deapclust._base.errors import counted
from deapclust.api.result import ConsensusResult
from deapclust.assessment.verdict import SURE

_SIZES_SHOWN = 30
_KS_SHOWN = 6


def summarise_consensus(
    result: ConsensusResult,
    more_notes: Iterable[str] = (),
    more_facts: Iterable[tuple[str, str]] = (),
) -> str:
    used = np.flatnonzero(result.member_weights > 0)
    agreement = result.member_agreement[used]
    least, most = (result.member_names[used[at]] for at in (agreement.argmin(), agreement.argmax()))
    confidence = result.confidence[result.labels >= 0]
    direction = "higher" if result.maximised else "lower"
    supervised = "; supervised" if result.supervised else ""
    facts = {"Verdict": result.verdict, "Sizes": list_sizes(result.sizes)}
    if result.cluster_names is not None:
        facts["Labels"] = _list(map(str, result.cluster_names))
    facts["Score"] = f"{result.score:.6g} ({result.objective}; {direction} is better{supervised})"
    if result.n_clusters > 1:
        facts["Agreement"] = (
            f"mean ARI {agreement.mean():.3f} with the base partitions, from "
            f"{agreement.min():.3f} ({least!r}) to {agreement.max():.3f} ({most!r})"
        )
        doubtful = counted(int((confidence < SURE).sum()), "row")
        facts["Confidence"] = f"mean {confidence.mean():.2f}; {doubtful} below {SURE}"
        facts["Stability"] = _list(f"{value:.2f}" for value in result.cluster_stability)
        facts["Robustness"] = f"{result.robustness:+.3g} on the mean base partition's score"
        facts["Novelty"] = f"{result.novelty:.0%} of rows differ from a base partition, on average"
    if result.front:
        ends = [", ".join(f"{score:.4g}" for score in result.front[end].scores) for end in (0, -1)]
        facts["Front"] = f"the compromise of {len(result.front)}, from ({ends[0]}) to ({ends[1]})"
    if result.truth_ari is not None:
        facts["Truth"] = f"ARI {result.truth_ari:.3f} against the true classes{supervised}"
    headline = (
        f"{counted(len(result.sizes), 'cluster')} in {counted(len(result.labels), 'row')}, "
        f"from {counted(len(used), 'base partition')}"
    )
    summary = layout(headline, [*facts.items(), *more_facts], [*result.notes, *more_notes])
    if result.k_scan is None or result.n_clusters == 1:
        return summary
    lines = (
        result.k_scan.leading(_KS_SHOWN).reset_index().to_string(index=False, float_format="%.3f")
    )
    return f"{summary}\n\n{textwrap.indent(lines, '  ')}"


def list_sizes(sizes: Ints) -> str:
    return _list(map(str, sizes))


def _list(texts: Iterable[str]) -> str:
    texts = list(texts)
    return ", ".join(texts[:_SIZES_SHOWN] + ["..."] * (len(texts) > _SIZES_SHOWN))


def layout(headline: str, facts: Any, notes: Iterable[str], kind: str = "Note") -> str:
    """`facts` are a dict, or pairs whose labels may repeat."""
    entries = [
        *(facts.items() if isinstance(facts, dict) else facts),
        *((kind, note) for note in notes),
    ]
    lines = [
        textwrap.fill(text, 100, initial_indent=f"  {label:<12}", subsequent_indent=" " * 14)
        for label, text in entries
    ]
    return "\n".join([headline, *lines])
