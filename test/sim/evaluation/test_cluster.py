"""Spread work gives the serial results, on processes and on a real Dask cluster that loses a worker."""

import json

from distributed import LocalCluster
from flights import TINY, fly, policy_bytes

# Kills the first worker that reaches tick 100, as a power cut would.
SABOTEUR = """
import os
from drone_controllers.learned.sac import Sac
class Saboteur(Sac):
    batched = True
    def act(self, seen):
        if seen.tick == 100 and not os.path.exists(__file__ + ".done"):
            open(__file__ + ".done", "w").close()
            os.kill(os.getppid(), 9)
        return super().act(seen)
"""


def test_a_cluster_that_loses_a_worker_gives_the_serial_results(cli, tmp_path, write):
    saboteur = write("saboteur.py", SABOTEUR)
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        words = ("--controller", saboteur, "--episodes", 16, "--duration", 5, "--conditions", "rough")
        status, output = cli("eval", *words, "--cluster", cluster.scheduler_address, "--json", tmp_path / "r.json")
    assert status == 0, output
    assert (tmp_path / "saboteur.py.done").exists()
    episodes = json.loads((tmp_path / "r.json").read_text())["results"][0]["episodes"]
    assert episodes == fly("sac", range(16), duration=5, conditions="rough").episodes


def test_several_seeds_in_parallel_give_the_policies_of_single_runs(cli, tmp_path):
    words = ("train", "dqn", "--steps", 1000, *TINY)
    assert cli(*words, "--seed", 3, "--runs", 2, "--jobs", 2, "--out", tmp_path / "many")[0] == 0
    assert cli(*words, "--seed", 4, "--out", tmp_path / "one")[0] == 0
    assert policy_bytes(tmp_path / "one") == policy_bytes(tmp_path / "many" / "seed_4")
    assert policy_bytes(tmp_path / "one") != policy_bytes(tmp_path / "many" / "seed_3")
    status, output = cli(*words, "--seed", 3, "--runs", 2, "--out", tmp_path / "many")
    assert status == 1 and "add --resume" in output
