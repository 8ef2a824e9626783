"""Times NumPy, SciPy and scikit-learn on one core: solvers.py EDGES CORE LAST_DATE.

Prints each method's processor seconds and first ten singular values.
"""

import json
import sys
import time

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from sklearn.decomposition import PCA

path, core, last_date = sys.argv[1:]


def read_shares():
    """From the file to the core's sparse matrix of daily shares."""
    header = list(pd.read_csv(path, nrows=0).columns)
    date, source, target, count = header[:3] + header[-1:]
    rows = pd.read_csv(path, dtype={date: "category", source: "category", target: "category"})
    names = rows[source].cat.categories.union(rows[target].cat.categories)
    a, b = (rows[end].cat.set_categories(names).cat.codes.to_numpy(np.int64) for end in (source, target))
    days = pd.to_datetime(rows[date].cat.categories).to_numpy("datetime64[D]").astype(int)
    day, weight, n = days[rows[date].cat.codes], rows[count].to_numpy(float), len(names)
    allowed = np.asarray(names != "SatoshiDice.com")
    keep = (day <= np.datetime64(last_date).astype(int)) & allowed[a] & allowed[b]
    a, b, day, weight = a[keep], b[keep], day[keep], weight[keep]
    activity = np.bincount(a, weight, n) + np.bincount(b, weight, n)
    chosen = activity > 0
    if core == "long-term":
        first, last = np.full(n, day.max()), np.full(n, day.min())
        for end in a, b:
            np.minimum.at(first, end, day)
            np.maximum.at(last, end, day)
        chosen = (activity >= 100) & (last - first >= 600)
    elif core == "most-active":
        chosen = np.isin(np.arange(n), np.argsort(-activity, kind="stable")[:2000])
    keep = chosen[a] & chosen[b]
    column, pairs = pd.factorize(a[keep] * n + b[keep])
    graph = sp.coo_array((np.ones(len(pairs)), (pairs // n, pairs % n)), (n, n))
    labels = connected_components(graph, connection="weak")[1]
    matrix = sp.csr_array((weight[keep], (day[keep] - day.min(), column)))
    inside = labels[pairs // n] == np.bincount(labels).argmax()
    matrix = matrix if inside.all() else matrix[:, inside]
    totals = matrix.sum(axis=1)
    return sp.diags_array(1 / totals[totals > 0]) @ matrix[totals > 0]


def ten(matrix, solver):
    return PCA(10, svd_solver=solver, random_state=0).fit(matrix).singular_values_


def spectrum(gram, solve=lambda matrix: np.linalg.eigh(matrix)[0]):
    means = gram.mean(axis=0)
    values = solve(gram - means - means[:, None] + means.mean())
    return np.sqrt(values[::-1][:10])


def timed(job):
    """The best of up to five runs, stopping once three seconds are spent."""
    times = []
    while len(times) < 5 and sum(times) < 3:
        start = time.process_time()
        values = job()
        times.append(time.process_time() - start)
    return {"cpu": min(times), "values": list(values)}


shares = read_shares()
by_column, dense = shares.tocsc(), shares.toarray()
methods = {
    "ten": {
        "scikit-learn ARPACK, CSR": lambda: ten(shares, "arpack"),
        "scikit-learn ARPACK, CSC": lambda: ten(by_column, "arpack"),
        "scikit-learn ARPACK, dense": lambda: ten(dense, "arpack"),
        "scikit-learn randomized": lambda: ten(dense, "randomized"),
    },
    "values": {
        "NumPy Gram and eigvalsh": lambda: spectrum(dense @ dense.T, np.linalg.eigvalsh),
        "SciPy sparse Gram and eigvalsh": lambda: spectrum((shares @ shares.T).toarray(), np.linalg.eigvalsh),
    },
    "all": {
        "NumPy Gram and eigh": lambda: spectrum(dense @ dense.T),
        "SciPy sparse Gram and eigh": lambda: spectrum((shares @ shares.T).toarray()),
    },
    "file": {"pandas and scikit-learn": lambda: ten(read_shares(), "arpack")},
}
print(json.dumps({job: {name: timed(run) for name, run in own.items()} for job, own in methods.items()}))
