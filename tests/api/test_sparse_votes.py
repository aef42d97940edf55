"""Columns that each saw few rows, and columns that share their label names."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from sklearn.metrics import adjusted_rand_score

from deapclust import Ensemble, consensus, consensus_anndata
from deapclust.experiments import baseline
from tests.helpers import planted, seeds

ANIMALS = np.array(["cat", "dog", "fox", "owl"], object)


def thinned(labels, votes_a_row, rng):
    return np.where(rng.random(labels.shape).argsort(axis=1) < votes_a_row, labels, -1)


def crowd(rng, n=500, raters=100, votes_a_row=5, noise=0.2):
    truth = rng.integers(4, size=n)
    redrawn = rng.random((n, raters)) < noise
    answers = np.where(redrawn, rng.integers(4, size=(n, raters)), truth[:, None])
    return thinned(answers, votes_a_row, rng), truth


def in_words(answers):
    return pd.DataFrame(np.append(ANIMALS, None)[answers]).add_prefix("rater")


def plurality(answers):
    return (answers[:, :, None] == np.arange(4)).sum(axis=1).argmax(axis=1)


@pytest.mark.parametrize(("raters", "votes_a_row"), [(100, 5), (400, 3), (1000, 3), (3, 3)])
def test_shared_names_give_k_and_each_clusters_label(raters, votes_a_row, rng):
    answers, truth = crowd(rng, raters=raters, votes_a_row=votes_a_row)
    result = consensus(in_words(answers))
    assert sorted(result.cluster_names) == list(ANIMALS)
    assert result.clusters()["label"].tolist() == list(result.cluster_names)
    assert (
        np.mean(result.named_labels == ANIMALS[truth]) > np.mean(plurality(answers) == truth) - 0.02
    )
    assert not any("chance" in note for note in result.notes)


@pytest.mark.parametrize(("n", "members", "votes_a_row"), [(500, 100, 5), (3000, 300, 6)])
def test_sparse_columns_with_names_of_their_own_are_matched(n, members, votes_a_row, rng):
    labels, truth = planted(n, 4, members)
    result = consensus(thinned(labels, votes_a_row, rng), truth=truth)
    assert (result.n_clusters, result.cluster_names) == (4, None)
    assert result.truth_ari > 0.9
    assert np.mean(result.member_weights > 0) > 0.98


def test_sparse_random_votes_are_still_chance(rng):
    result = consensus(in_words(crowd(rng, noise=1)[0]))
    assert (result.n_clusters, result.cluster_names) == (1, None)


@given(seeds)
def test_names_that_each_column_chose_are_not_taken_as_shared(seed):
    rng = np.random.default_rng(seed)
    k, members, noise = rng.integers(3, 11), rng.integers(8, 60), rng.uniform(0, 0.8)
    labels, _ = planted(200, k, members, noise, missing=rng.choice([0, 0.8]), seed=seed)
    assert Ensemble(labels).shared_names is None


def test_copies_of_a_column_do_not_make_names_shared(rng):
    labels, _ = planted(300, members=20, noise=0.7)
    junk = np.tile(rng.integers(3, size=(300, 1)), 10)
    assert Ensemble(np.hstack([labels, junk])).shared_names is None


def test_a_name_too_rare_for_a_sample_is_kept(rng):
    answers, _ = crowd(rng, n=60_000, raters=5)
    answers[1] = 9
    result = consensus(answers)
    assert np.flatnonzero(result.named_labels == 9).tolist() == [1]


def test_a_rater_with_one_label_still_votes(rng):
    answers, _ = crowd(rng)
    answers[:3], answers[:, :2] = -1, -1
    answers[:2, 0], answers[2, 1] = 3, 1
    assert consensus(in_words(answers), 4).named_labels[:3].tolist() == ["owl", "owl", "dog"]


def test_a_rare_label_keeps_its_few_rows(rng):
    table = in_words(crowd(rng, n=1000)[0])
    table.iloc[:3] = table.iloc[:3].mask(table.iloc[:3].notna(), "yak")
    assert np.flatnonzero(consensus(table).named_labels == "yak").tolist() == [0, 1, 2]


def test_a_misspelt_label_is_no_cluster(rng):
    table = in_words(crowd(rng)[0])
    table.iloc[0, 0] = "dgo"
    assert sorted(consensus(table).cluster_names) == list(ANIMALS)


@pytest.mark.parametrize("method", [consensus, lambda *given: baseline(*given, "em")])
def test_careless_raters_are_discounted(method, rng):
    answers, truth = crowd(rng, n=1000, raters=30, noise=np.repeat([0.05, 0.95], 15))
    found = method(answers, 4)
    found = getattr(found, "labels", found)
    assert adjusted_rand_score(truth, found) > adjusted_rand_score(truth, plurality(answers)) + 0.1


def test_em_matches_columns_with_names_of_their_own(rng):
    labels, truth = planted(600, 4, 60)
    assert adjusted_rand_score(truth, baseline(thinned(labels, 5, rng), 4, "em")) > 0.9


def test_the_label_is_the_last_column_and_stays_text(cli, rng):
    answers, _ = crowd(rng, n=100, raters=10, noise=0)
    table = in_words(answers).replace("owl", "=owl()")
    table.iloc[5] = None
    table.rename_axis("id").to_csv("votes.csv")
    done = cli("combine", "votes.csv", "--runner-up")
    assert list(done.table) == ["id", "cluster", "confidence", "runner_up", "label"]
    expected = table.bfill(axis=1).iloc[:, 0].replace("=owl()", "'=owl()")
    assert done.table["label"].fillna("").tolist() == expected.fillna("").tolist()


def test_anndata_gets_the_labels(rng):
    anndata = pytest.importorskip("anndata")
    answers, truth = crowd(rng, n=60, raters=5, noise=0)
    adata = anndata.AnnData(obs=in_words(answers).rename(index=str))
    consensus_anndata(adata, list(adata.obs))
    assert adata.obs["consensus_label"].tolist() == ANIMALS[truth].tolist()
