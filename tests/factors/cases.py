import pandas as pd

from tests.cases import X5

FRAME = pd.DataFrame(X5, index=["z", "Öse", "=1+1", "007", "<b>"], columns=[4, 3, 2, 1, 0])


def described(f):
    """All that a saved or exported result must keep."""
    labels = f.row_labels, f.column_labels, f.names
    about = f.method, dict(f.options), f.stop_reason, f.rule, f.objective
    return list(f.factors), f.shape, labels, about
