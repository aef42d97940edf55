"""Operators and conditions in a space, held-out datasets, and the page."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import deapclust as dc
from deapclust.cli.values import tuning_range
from deapclust.reports.tuning import importance
from deapclust.tuning import tune
from deapclust.tuning.result import Gain
from tests.helpers import planted

LABELS, OTHER = (planted(n=45, noise=0.5, seed=seed)[0] for seed in (0, 1))
QUICK = {"task": "combine", "operators": "published", "objective": "ari", "seeds": 2}
QUICK |= {"stop": dc.Stop(work=100), "params": {"population": 6}}


def tuned(space, data=LABELS, **options):
    return tune(data, 4, space=space, **QUICK | options)


def climb(individual, objective, rng, passes):
    objective.descend(individual.genes, rng, passes)
    return (individual,)


def test_each_operator_is_tried_and_an_argument_counts_only_for_its_own():
    space = {"refine": ["default", "none", climb], "refine.passes": (2, 9)}
    result = tuned(space, trials=8)
    name, trials = result.params["refine"], result.trials
    assert trials["refine"].tolist()[:3] == ["default", "none", name]
    assert name.endswith(".climb")
    assert trials["refine.passes"].notna().equals(trials["refine"] == name)
    assert json.loads(result.to_json())["params"]["refine"] == name
    options = {"operators": "published", "objective": "ari", "stop": result.stop}
    used, usual = (dc.consensus(LABELS, 4, params=each, **options) for each in (result.params, {}))
    assert used.score > usual.score


def test_a_parameter_is_set_only_where_its_condition_holds(tmp_path):
    space = {
        "crossover": {"low": 0, "high": 1, "when": {"mate": "aligned_crossover"}},
        "mutation": {"when": {"crossover": (0.5, 1)}},
        "mate": ["none", "aligned_crossover"],
    }
    tuned(space, trials=5, store=tmp_path)
    trials = tuned(space, trials=12, store=tmp_path).trials
    assert trials["crossover"].notna().equals(trials["mate"] == "aligned_crossover")
    assert trials["mutation"].notna().equals(trials["crossover"] >= 0.5)
    assert 0 < trials["mutation"].count() < trials["crossover"].count() < 12
    assert trials.equals(tuned(space, trials=12).trials)
    with pytest.raises(dc.InputError, match="other settings: mutation was"):
        tuned(space | {"mutation": None}, store=tmp_path)


def test_a_condition_may_name_the_algorithm():
    space = {"algorithm": ["ga", "cro"], "mutation": {"when": {"algorithm": "cro"}}}
    assert [name for name in tuned(space, trials=3).trials if "mutation" in name] == [
        "cro.mutation"
    ]


def test_a_store_notices_an_edited_operator(tmp_path):
    def of(passes):
        return {"refine": [lambda one, objective, rng: climb(one, objective, rng, passes)]}

    tuned(of(0), trials=2, store=tmp_path)
    with pytest.raises(dc.InputError, match="another version of your"):
        tuned(of(5), trials=3, store=tmp_path)


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({"mate": None}, "declares no tuning range"),
        ({"relink": ["none"]}, "unknown parameter 'relink'"),
        ({"mate": ["none"], "mate.indpb": (0, 1)}, "mate.indpb is never tuned"),
        ({"mate": [lambda a, b: (a, b), lambda a, b: (b, a)]}, "the same name"),
        ({"mutation": {"when": {"mat": "none"}}}, "condition of mutation: 'mat'"),
        ({"mutation": {"when": "mate"}}, "`when` gives"),
        ({"mutation": {"when": {"mate": "nnoe"}}, "mate": ["none"]}, "mutation is never tuned"),
        ({"mutation": {"when": {"mate": "none"}}}, "mutation is never tuned"),
        (
            {"mutation": {"when": {"crossover": 1}}, "crossover": {"when": {"mutation": 1}}},
            "circle",
        ),
    ],
)
def test_a_mistake_in_the_space_is_named(space, message):
    with pytest.raises(dc.InputError, match=message):
        tuned(space)


def test_a_conditional_parameter_takes_no_credit_from_its_parent(rng):
    is_mine = np.arange(40) % 2 == 0
    settings = {
        "mate": np.where(is_mine, "mine", "none"),
        "rate": np.where(is_mine, rng.random(40), np.nan),
    }
    outcomes = dict.fromkeys(["runs", "finished", "on_front", "chosen"], 1)
    trials = pd.DataFrame(settings | outcomes | {"quality": 1.0 * is_mine, "cost": 600 + is_mine})
    assert importance(trials).loc["mate"].tolist() == [1, 0]


def test_the_commands_form_of_a_condition():
    when = {"when": {"mate": ["a", "b"]}}
    assert tuning_range("beta=2:9 if mate=a,b") == ("beta", {"low": 2, "high": 9} | when)
    assert tuning_range("beta=2,9 if mate=a,b") == ("beta", {"choices": [2, 9]} | when)
    assert tuning_range("beta if alpha=1:2") == ("beta", {"when": {"alpha": (1, 2)}})
    with pytest.raises(ValueError, match="longer"):  # argparse reports it as an invalid value
        tuning_range("beta=1:2:3 if alpha=1")


def test_the_interval_is_students(rng):
    lead = rng.normal(size=7)
    gain = Gain.of(lead, np.full(7, 2), np.full(7, 8))
    assert gain == pytest.approx(
        (lead.mean(), 0.25, *stats.ttest_1samp(lead, 0).confidence_interval())
    )


def test_held_out_datasets_steer_nothing():
    space = {"refine": ["full_local_search"]}
    alone = tuned(space, {"a": LABELS}, trials=2)
    result = tuned(space, {"b": OTHER, "a": LABELS}, trials=2, held_out="b")
    assert (result.trials.equals(alone.trials), result.gain) == (True, alone.gain)
    assert result.datasets["held_out"].to_dict() == {"a": False, "b": True}
    there = tuned(space, {"b": OTHER}, trials=2).gain
    assert result.held_out_gain == there != result.gain
    for names, message in ((["c"], "unknown held-out dataset 'c'"), (["a"], "leave one")):
        with pytest.raises(dc.InputError, match=message):
            tuned(space, {"a": LABELS}, held_out=names)


def test_the_page_names_the_winner_its_settings_and_the_interval(cli, blank_figures):
    for name, labels in {"a.csv": LABELS, "<b>.csv": OTHER}.items():
        pd.DataFrame(labels).add_prefix("run").to_csv(name, index=False)
    command = ["tune", "a.csv", "-k", 4, "--task", "combine", "--operators", "published"]
    command += ["--work", 200, "--seeds", 3, "--report", "page.html", "--held-out", "<b>.csv"]
    done = cli(*command, "--space", "refine=full_local_search", "--trials", 2)
    page = Path("page.html").read_text().replace("&#39;", "'")
    held_out = " ".join(done.err.split()).partition("Held out ")[2].partition(" Datasets")[0]
    assert "95% interval" in held_out
    assert (
        f"Use <b>ga</b> with the settings below. On the held-out datasets they give {held_out}"
        in page
    )
    assert '<td>refine</td><td class="best">full_local_search</td>' in page
    assert "<td>&lt;b&gt;.csv</td><td>held out</td>" in page
    cli(*command, "--trials", 1)
    assert "Keep the defaults of <b>ga</b>" in Path("page.html").read_text()
