"""What version 0.1 pickled still opens."""

import pickle
import subprocess
import sys
from pathlib import Path

import gpubmf

OLD = Path(__file__).with_name("version1.pickle")
X = [[1, 1, 0], [1, 1, 1], [0, 1, 1]]


def test_each_kind_of_result_is_whole():
    old = pickle.loads(OLD.read_bytes())
    assert old["matrix"] == gpubmf.as_matrix(X)
    assert old["matrix"].row_labels == ("z", "a", "m")
    f = old["factorization"]
    assert f.factors[0] == (("z", "a"), ("p", "q"))
    assert (f.objective.w_plus, f.transform(X).tolist()) == (2, f.A.tolist())
    assert (old["rank"].lower, old["rank"].upper, old["rank"].proof) == (2, 2, "fooling set")
    assert old["assessment"].errors.tolist() == old["assessments"][0].errors.tolist() == [7, 3, 0]
    assert old["comparison"].summary().to_html() == old["table"].to_html()
    assert all(repr(result) for result in old.values())


def test_pickle_imports_the_package_by_itself():
    code = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb'))['matrix'])"
    output = subprocess.check_output([sys.executable, "-c", code, OLD], text=True)
    assert output == "<BitMatrix 3 x 3, 7 ones>\n"
