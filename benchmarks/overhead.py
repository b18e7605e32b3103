"""What `eval` adds to each tick of a controller that is not batched: python benchmarks/overhead.py"""

import tempfile
import time
from pathlib import Path

from drone_sim.evaluation.run import evaluate
from drone_sim.settings.resolve import resolve

HOVER = """
from drone_sim.controller import Controller

class Constant(Controller):
    def act(self, seen):
        return 4.905, 4.905
"""
EPISODES = 50

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "hover.py").write_text(HOVER)
        for conditions in ("calm", "rough"):
            settings, rounds = resolve(controller=str(path), conditions=conditions), []
            for _ in range(3):
                began = time.perf_counter()
                evaluate(settings, settings.racers[0], range(EPISODES))
                rounds.append(time.perf_counter() - began)
            print(f"{conditions}: {1e6 * min(rounds) / (EPISODES * settings.ticks):.1f} µs a tick, processes included")
