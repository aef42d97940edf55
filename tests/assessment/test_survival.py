import numpy as np
import pandas as pd
import pytest
from scipy import stats

import deapclust as dc

IDS = [f"p{row}" for row in range(6)]
TIME = pd.Series([1, 3, 5, 2, 4, 6], IDS, name="months")
EVENT = pd.Series([1, 1, 0, 0, 1, 1], IDS, name="died")


def result_with(groups, index=None):
    return dc.consensus(pd.DataFrame(np.column_stack([groups] * 3), index), len(set(groups)))


@pytest.fixture(scope="module")
def result():
    return result_with([0, 0, 0, 1, 1, 1], IDS)


def test_a_small_case_worked_out_on_paper(result):
    found = result.survival(TIME, EVENT)
    # At the events 1, 3 and 4, the first cluster has 3 of 6, 2 of 4 and 1 of 3 at risk.
    excess, variance = 2 - (1 / 2 + 1 / 2 + 1 / 3), 1 / 4 + 1 / 4 + 2 / 9
    assert found.statistic == pytest.approx(excess**2 / variance)
    assert found.curves["survival"].tolist() == pytest.approx([2 / 3, 1 / 3, 1 / 3, 1, 1 / 2, 0])
    assert found.curves["at_risk"].tolist() == [3, 2, 1] * 2
    assert found.clusters.to_numpy().tolist() == [[3, 2, 3], [3, 2, 4]]
    assert found.at_risk([0, 3, 5.5]).to_numpy().tolist() == [[3, 2, 0], [3, 2, 1]]


def test_ties_match_scipy(rng):
    result = result_with(np.repeat([0, 1], [50, 30]))
    time, event = rng.integers(0, 12, 80) + 3 * result.labels, rng.random(80) < 0.7
    found = result.survival(time, event)
    samples = [
        stats.CensoredData.right_censored(time[own], ~event[own])
        for own in (result.labels == 0, result.labels == 1)
    ]
    assert found.p == pytest.approx(stats.logrank(*samples).pvalue)
    expected = np.concatenate([stats.ecdf(one).sf.probabilities for one in samples])
    assert found.curves["survival"].to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize(
    "words",
    [
        (False, True),
        ("FALSE", "TRUE"),
        ("0:LIVING", "1:DECEASED"),
        ("Alive", "Dead"),
        ("1 - alive", "2 - dead"),
        ("0:DiseaseFree", "1:Recurred/Progressed"),
        ("no", "yes"),
    ],
)
def test_events_are_read_as_people_write_them(result, words):
    written = EVENT.map(dict(enumerate(words)))
    assert result.survival(TIME, written).curves.equals(result.survival(TIME, EVENT).curves)


def test_rows_are_matched_by_index_and_gaps_are_left_out(result):
    expected = result.survival(TIME, EVENT).curves
    assert result.survival(TIME[::-1], EVENT.tolist()).curves.equals(expected)
    assert result.survival(pd.to_timedelta(TIME, "D"), EVENT).curves.equals(expected)
    assert result.survival(TIME[1:], EVENT.where(TIME != 6)).clusters["rows"].tolist() == [2, 2]


@pytest.mark.parametrize(
    ("time", "event", "message"),
    [
        (TIME, EVENT + 1, "'died' holds 1 and 2"),
        (TIME, EVENT.map({0: "lost", 1: "dead"}), "'died' holds 'lost'"),
        (EVENT.map({0: "alive", 1: "dead"}), TIME, "the time first"),
        (TIME - 2, EVENT, "holds -1.0, but must be numbers from 0 up"),
        (pd.to_datetime(TIME, unit="D"), EVENT, "holds dates"),
        (TIME[:3], EVENT[3:], "no row has both"),
        ([1, 2], [0, 1], "time has 2 values for 6 rows"),
    ],
)
def test_what_is_in_doubt_is_refused(result, time, event, message):
    with pytest.raises(dc.InputError, match=message):
        result.survival(time, event)


def test_nothing_to_compare_gives_no_p_value(result):
    assert np.isnan(result.survival(TIME, 0 * EVENT).p)
    assert np.isnan(result.survival([2] * 6, [1] * 6).p)
    assert np.isnan(result.survival(TIME[:3], EVENT).p)


def test_a_cluster_that_was_lost_before_any_event_does_not_count(result):
    three = result_with([0, 0, 0, 1, 1, 1, 2, 2])
    found = three.survival([*TIME, 0.1, 0.2], [*EVENT, 0, 0])
    assert found.p == pytest.approx(result.survival(TIME, EVENT).p)
