import os
import pickle
import runpy
import subprocess
import sys

import numpy as np
import pytest

from deapclust import Ensemble
from deapclust.objectives import make_objective

PROGRAM = """
import os
import deapclust as dc
from deapclust.objectives.contingency import ContingencyObjective, pairs

FACTOR = float(os.environ.get("FACTOR", 1))

class Scaled(ContingencyObjective):
    f = pairs

    @staticmethod
    def term(joint, consensus, base, whole, rows):
        return FACTOR * joint / base

def score():
    return dc.consensus([0, 0, 1, 1], 2, objective=Scaled).score

if __name__ == "__main__":
    print(score())
"""


@pytest.fixture
def program(tmp_path):
    (tmp_path / "mine.py").write_text(PROGRAM)
    return tmp_path / "mine.py"


def test_a_term_sees_a_global_that_changed_between_processes(program):
    for factor in ("2", "5"):
        environment = os.environ | {"FACTOR": factor}
        printed = subprocess.check_output([sys.executable, program], env=environment)
        assert float(printed) == float(factor)


def test_a_term_sees_a_global_that_changed_between_searches(program):
    score = runpy.run_path(str(program))["score"]
    for factor in (2.0, 5.0):
        score.__globals__["FACTOR"] = factor
        assert score() == factor


def test_a_pickled_objective_compiles_its_term_again():
    objective = pickle.loads(pickle.dumps(make_objective("ari", Ensemble([0, 0, 1, 1]), 2)))
    assert objective.score(np.array([1, 0], np.int32)) == 1
