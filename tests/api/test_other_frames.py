"""Arrow and Polars frames give what a DataFrame gives, at every door."""

import numpy as np
import pandas as pd
import pytest

import deapclust as dc
from deapclust.assessment.markers import find_markers
from deapclust.reports.consensus_page import consensus_page
from deapclust.tuning import tune
from tests.helpers import features_for, planted

arrow, polars = pytest.importorskip("pyarrow"), pytest.importorskip("polars")

LABELS, TRUTH = planted(n=90, noise=0.1)
NUMBERS = pd.DataFrame(features_for(TRUTH, spread=0.3)).add_prefix("x")
TABLE = NUMBERS.assign(kind=np.array(["oak", "elm", "fir"])[TRUTH])
VOTES = pd.DataFrame(LABELS).add_prefix("run")


@pytest.fixture(params=[arrow.table, polars.from_pandas], ids=["arrow", "polars"])
def other(request):
    return request.param


def test_a_model_reads_reordered_columns_by_name(other, tmp_path):
    model = dc.EnsembleClustering(3).fit(other(TABLE))
    assert (model.labels_ == dc.EnsembleClustering(3).fit(TABLE).labels_).all()
    model.save(tmp_path / "m.model")
    saved, reordered = dc.load(tmp_path / "m.model"), TABLE.iloc[:, ::-1]
    assert saved.columns_ == list(TABLE)
    for placer in (model, saved):
        assert (placer.predict(other(reordered)) == model.labels_).all()
        assert placer.assign(other(reordered)).equals(placer.assign(TABLE))
        assert placer.markers(other(TABLE)).equals(placer.markers(TABLE))


def test_k_means_refuses_reordered_columns(other):
    model = dc.EvolutionaryKMeans(3).fit(other(NUMBERS))
    with pytest.raises(ValueError, match="same order"):
        model.predict(other(NUMBERS.iloc[:, ::-1]))


def test_labels_annotations_and_pages_keep_their_names(other):
    truth = other(pd.DataFrame({"t": TRUTH}))["t"]
    result = dc.consensus(other(VOTES), 3, member_weights={"run0": 2}, truth=truth)
    usual = dc.consensus(VOTES, 3, member_weights={"run0": 2}, truth=TRUTH)
    assert result.members().equals(usual.members())
    assert result.truth_ari == usual.truth_ari
    assert result.describe(other(TABLE)).equals(usual.describe(TABLE))
    assert find_markers(result.labels, other(TABLE)).equals(find_markers(result.labels, TABLE))
    assert "x0" in consensus_page(result, other(TABLE), other(NUMBERS))


def test_a_table_of_answers_is_recognised(other):
    long = VOTES.rename_axis(index="item", columns="rater").stack().rename("answer").reset_index()
    assert (dc.consensus(other(long), 3).labels == dc.consensus(long, 3).labels).all()


def test_a_frame_without_an_index_goes_by_place(other):
    order = np.random.default_rng(0).permutation(90)
    result = dc.consensus(VOTES.iloc[order], 3)
    assert result.describe(other(TABLE[["kind"]].iloc[order].reset_index(drop=True)))["explains"][0]


def test_several_are_tuned_on_as_datasets(other):
    def best(frames):
        return tune(frames, 3, task="combine", trials=2, seeds=2).params

    assert best([other(VOTES), other(VOTES[:60])]) == best([VOTES, VOTES[:60]])
