"""Factors as features in a scikit-learn pipeline, and the paper's downstream test."""

from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import gpubmf
from gpubmf.sklearn import BMF, downstream_test

# The class depends on two hidden factors, and each attribute shows them only through noise.
matrix, truth = gpubmf.datasets.planted(600, 120, 6, density=0.25, additive=0.1, destructive=0.2)
X, y = sparse.csr_array(matrix.to_array()), truth.A[:, 0] ^ truth.A[:, 1]

pipeline = make_pipeline(BMF(effort=0.03), DecisionTreeClassifier(random_state=0))
grid = GridSearchCV(pipeline, {"bmf__n_components": [2, 4, 6]}, cv=3).fit(X, y)
best = grid.best_estimator_["bmf"]
print(f"The classifier does best with {best.n_components_} factors:", *best.get_feature_names_out())

accuracy = downstream_test(X, y, best)
print(f"Accuracy on the attributes: {accuracy.attributes.mean():.2f}")
print(f"Accuracy on the factors: {accuracy.factors.mean():.2f}")
