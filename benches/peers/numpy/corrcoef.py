"""Prints the CPU seconds of numpy.corrcoef on NODES series of SAMPLES values: corrcoef.py NODES SAMPLES REPEATS."""
import sys
import time

import numpy

nodes, samples, repeats = map(int, sys.argv[1:])
delays = numpy.random.default_rng(1).exponential(size=(nodes, samples))


def once():
    start = time.process_time()
    numpy.corrcoef(delays)
    return time.process_time() - start


print(min(once() for _ in range(repeats)))
