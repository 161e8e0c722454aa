"""Completing ratings: who would like what, from a log that names few of the pairs.

It makes up a log of ratings from 1 to 5. For a real one, read your own file.
"""

import numpy as np
import pandas as pd

import gpubmf

# A user likes a film if it suits one of their tastes, but a tenth of the verdicts are whims.
likes, _ = gpubmf.datasets.planted(600, 300, 4, density=0.35, additive=0.1, destructive=0.1)
rng = np.random.default_rng(0)
users, films = np.nonzero(rng.random(likes.shape) < 0.15)
stars = rng.integers(1, 4, len(users))
liked = likes.to_array()[users, films]
stars[liked] = rng.integers(4, 6, liked.sum())
log = pd.DataFrame({"user": [f"user{i}" for i in users], "film": [f"film{j}" for j in films]})
log["stars"] = stars
later = log.sample(frac=0.1, random_state=0)
log.drop(later.index).to_csv("ratings.csv", index=False)

X = gpubmf.read("ratings.csv", fields=("user", "film", "stars"), threshold=3, unlisted="unknown")
tastes = gpubmf.posterior(X)
print(tastes)

chances = tastes.predict(later["user"], later["film"])
accuracy = ((chances > 0.5) == (later["stars"] > 3)).mean()
print(f"{accuracy:.0%} of the later verdicts were foreseen.")

(best,) = tastes.top(3, "user7")
print("For user7:", *(X.column_labels[j] for j in best))
tastes.save("tastes.npz")
