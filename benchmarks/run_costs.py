"""Where a finished run's time and memory went, and what more cores could do.

    python benchmarks/run_costs.py RUN

The times for other numbers of cores are estimates: the measured jobs, scheduled on paper.
"""

import heapq
import sys
from pathlib import Path

import networkx as nx
import pandas as pd

from mtmkl.steps.runner import recorded_costs

SMALL = "tables, figures and other small jobs"


def job_graph(jobs: pd.DataFrame) -> nx.DiGraph:
    writer = {file: job for job, files in jobs["writes"].items() for file in files}
    graph = nx.DiGraph()
    graph.add_nodes_from(jobs.index)
    for job, files in jobs["reads"].items():
        graph.add_edges_from((writer[file], job) for file in files if file in writer)
    return graph


def time_to_finish(graph: nx.DiGraph, seconds: pd.Series) -> dict[int, float]:
    """For each job, the longest chain of work from its start to the end of the run."""
    remaining: dict[int, float] = {}
    for job in reversed(list(nx.topological_sort(graph))):
        remaining[job] = seconds[job] + max((remaining[later] for later in graph[job]), default=0)
    return remaining


def scheduled_seconds(graph: nx.DiGraph, seconds: pd.Series, cores: int) -> float:
    """The run's length if free cores always take the ready job with the longest chain."""
    remaining, waits_for = time_to_finish(graph, seconds), dict(graph.in_degree)
    ready = [job for job in graph if not waits_for[job]]
    now, running = 0.0, []
    while ready or running:
        ready.sort(key=remaining.get)
        while ready and len(running) < cores:
            job = ready.pop()
            heapq.heappush(running, (now + seconds[job], job))
        now, finished = heapq.heappop(running)
        for later in graph[finished]:
            waits_for[later] -= 1
            if not waits_for[later]:
                ready.append(later)
    return now


def main(run: Path) -> None:
    jobs = pd.DataFrame(recorded_costs(run / "logs"))
    jobs["used"] = jobs["peak_mb"] / jobs["requested_mb"]
    is_small = (
        jobs.groupby("step")["cpu_seconds"].transform("sum") < 0.005 * jobs["cpu_seconds"].sum()
    )
    names = jobs["step"].str.rpartition(".")[2].mask(is_small, SMALL)
    print("| Step | Jobs | CPU-seconds | Longest job | Peak memory | Of that requested |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, step in sorted(jobs.groupby(names), key=lambda group: group[1]["started"].median()):
        times = f"{step['cpu_seconds'].sum():.1f} | {step['seconds'].max():.0f} s"
        memory = f"{step['peak_mb'].max() / 1000:.2f} GB | {step['used'].max():.0%}"
        print(f"| {name} | {len(step)} | {times} | {memory} |")

    wall = (jobs["started"] + jobs["seconds"]).max() - jobs["started"].min()
    print(f"\nMeasured: {wall / 60:.1f} minutes, {jobs['cpu_seconds'].sum() / 60:.1f} CPU-minutes.")
    graph = job_graph(jobs)
    print(
        f"Critical path: {max(time_to_finish(graph, jobs['seconds']).values()) / 60:.1f} minutes."
    )
    for cores in (1, 2, 16, 200):
        minutes = scheduled_seconds(graph, jobs["seconds"], cores) / 60
        print(f"Estimate for {cores} cores: {minutes:.1f} minutes.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
