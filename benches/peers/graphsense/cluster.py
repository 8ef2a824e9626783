"""Times graphsense-clustering on lists of ids: cluster.py IDS OFFSETS COUNT."""

import json
import os
import sys
import time

os.environ["RAYON_NUM_THREADS"] = "1"

import numpy as np
import pyarrow as pa
from gs_clustering import Clustering

ids, offsets = np.fromfile(sys.argv[1], "<u4"), np.fromfile(sys.argv[2], "<i4")
lists = pa.ListArray.from_arrays(pa.array(offsets), pa.array(ids))
best = float("inf")
for _ in range(3):
    start = time.process_time()
    clustering = Clustering(int(sys.argv[3]) - 1)
    clustering.process_transactions_arrow(lists)
    mapping = clustering.get_mapping()
    best = min(best, time.process_time() - start)
print(json.dumps({"cpu": best, "sets": len(np.unique(mapping.column(1).to_numpy()))}))
