"""Fetch the data and compile the kernels while the image is built, so that no reader waits."""

import io

import numpy as np
from matplotlib.figure import Figure
from scipy import sparse
from scipy.spatial.distance import cdist

import repsel_nb as rs

try:
    print("The data is in", rs.datasets.download_all())
except rs.datasets.DownloadError as error:
    # Most notebooks need no download, and the others try again.
    print("Building without some of the data:", error)

# Enough points without clusters that the optimum is fractional, and the 0/1 search branches.
points = np.random.default_rng(0).uniform(size=(300, 2))
D = cdist(points, points)
for data, metric in [(D, None), (points, "euclidean"), (sparse.csr_array(D * (D < 0.5)), None)]:
    for options in [{"lam": 2}, {"lam": 2, "q": 2}, {"lam": 2, "hard": True}, {"k": 40}, {}]:
        rs.select(data, metric=metric, **options)
    rs.thresholds(data, metric=metric)

Y, _ = rs.datasets.make_gradebook(20, 12, 2)
rs.fit_sec(Y, k=2, intercepts=True)
rs.fit_sec(Y)

# Matplotlib lists the system's fonts on first use.
figure = Figure()
rs.plot(rs.select(D, k=3), ax=figure.subplots())
figure.savefig(io.BytesIO())
