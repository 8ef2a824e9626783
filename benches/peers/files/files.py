"""Prints the CPU seconds of one job, imports and set-up left out: files.py JOB FILE OUTPUT."""
import sys
import time

import pandas

job, source, output = sys.argv[1:]


def read():
    return pandas.read_csv(source, dtype={"txid": "category", "peer": "category"})


if job == "read":
    work = read
elif job == "write":
    table = read()
    work = lambda: table.to_csv(output, index=False)
elif job == "graphml":
    import networkx

    graph = networkx.from_pandas_edgelist(read(), "from", "to", create_using=networkx.DiGraph)
    work = lambda: networkx.write_graphml(graph, output)
else:
    from matplotlib.figure import Figure

    table = read()

    def work():
        figure = Figure()
        figure.subplots().plot(table["x"], table["y"])
        figure.savefig(output)


def once():
    start = time.process_time()
    work()
    return time.process_time() - start


print(min(once() for _ in range(2)))
