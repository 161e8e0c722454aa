"""From a user,permission export to small roles, their exceptions, and next month's changes.

    python role_mining.py [GRANTS.csv ROLES_IN_USE.csv NEXT_MONTH.csv]

The second file lists role,permission. Without files, it makes up a company.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import gpubmf

out = Path("roles")
out.mkdir(exist_ok=True)


def made_up_files():
    """300 users with up to 3 of 20 roles and a few extra grants; then 2% leave, move and join."""
    rng = np.random.default_rng(0)
    actions = "read", "write", "share", "admin"
    permissions = pd.Index([f"app{i}:{a}" for i in range(30) for a in actions], name="permission")
    roles = pd.Index([f"team{i}" for i in range(20)], name="role")
    truth = pd.DataFrame(rng.random((20, 120)) < 0.08, roles, permissions)

    def staff(numbers):
        users = pd.Index([f"user{i}" for i in numbers], name="user")
        held = [truth.sample(rng.integers(1, 4), random_state=rng).any() for _ in users]
        return pd.DataFrame(held, users) | (rng.random((len(users), 120)) < 0.001)

    now = staff(range(300))
    movers, joiners = staff(range(6, 12)), staff(range(300, 306))
    later = pd.concat([movers, now[12:], joiners])
    files = {"grants.csv": now, "in_use.csv": truth[:10], "next_month.csv": later}
    for name, frame in files.items():
        matrix = gpubmf.as_matrix(frame).trimmed()
        gpubmf.write(matrix, out / name, format="pairs", fields=matrix.headings)
    return [out / name for name in files]


X, in_use, next_month = (gpubmf.read(path) for path in sys.argv[1:] or made_up_files())

# Small roles for 99% of the grants, which give nobody more than they have.
options = {
    "coverage": 0.99,
    "overcover": False,
    "w_factor": 1,
    "w_row": 1,
    "w_column": 1,
    "max_columns": 40,
    "max_factors_per_row": 3,
    "fixed": in_use,
    "effort": 0.2,
}
roles = gpubmf.factorize(X, "search", **options)
print(gpubmf.interpret(X, roles).table(5))
roles.export(out / "this_month", format="pairs")  # A.csv is user-role, and B.csv role-permission.

leftover, excess = gpubmf.residuals(X, roles)
gpubmf.write(leftover.trimmed(), out / "leftover.csv", format="pairs", fields=X.headings)
print(f"{roles.k} roles leave {leftover.count()} grants, and give {excess.count()} in excess.")

rank = gpubmf.boolean_rank(X, effort=0.2)
print(f"All grants would take at least {rank.lower} roles, and {rank.upper} suffice.")

# A month later, begin from these roles.
revised = gpubmf.factorize(next_month, "search", start=gpubmf.load(out / "this_month"), **options)
changes = gpubmf.changes(roles, revised)
print(changes.summary())
(out / "changes.csv").write_text(changes.table().to_csv(), "utf-8", newline="")
