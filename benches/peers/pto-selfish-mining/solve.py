"""Times github.com/roibarzur/pto-selfish-mining, checked out at $PEER_PTO.

Arguments: alpha, gamma, truncation.
"""

import contextlib
import json
import os
import sys
import time

sys.path.insert(0, os.environ["PEER_PTO"])
from blockchain_mdps import BitcoinModel, PTOSolver

started = time.process_time()
model = BitcoinModel(float(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]))
with contextlib.redirect_stdout(sys.stderr):
    _, revenue, _, _ = PTOSolver(model).calc_opt_policy()
print(json.dumps({"revenue": float(revenue), "seconds": time.process_time() - started}))
