"""`drone-sim train apprentice` and `drone-sim train model`."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import Field

from drone_controllers.apprentice import TASK
from drone_controllers.apprentice_model import Told
from drone_rl.apprentice.airfield import check_alike, fly_skill, read_log
from drone_rl.apprentice.fit import fit_lagged, fit_one_step
from drone_rl.apprentice.report import prediction_plot, print_inference, print_models
from drone_rl.apprentice.sorties import seconds
from drone_rl.apprentice.training import REFITS, ROUNDS, learn
from drone_rl.recipes import POLICY
from drone_sim.cli.options import Parser
from drone_sim.errors import InputError
from drone_sim.files import check_writable, write_atomically
from drone_sim.policy_file import write_policy
from drone_sim.settings.section import Name, OneOrMany, Section, UserPath, Whole, validate
from drone_sim.view.progress import progress_bar

MODEL, PLOT = "model.json", "model.png"
Bags = Annotated[list[UserPath], OneOrMany]


class Fitting(Section):
    bag: Bags = Field(description="recorded flights of one drone, in any task")
    racer: str | None = Field(None, description="whose flight to read, in bags that hold several")
    out: UserPath = Field(description=f"directory for {MODEL} and {PLOT}")


class Lesson(Fitting):
    bag: Bags = Field([], description="more flights of the same drone, in any task, for the model alone")
    out: UserPath = Field(description=f"directory for {POLICY} and {PLOT}")
    demos: Bags = Field(description="recorded manoeuvres, for the model and the reward")
    task: Name = Field(TASK, description="what to train for")
    refits: Whole = Field(REFITS, ge=0, le=100, description="how many times to fly and fit the model again")
    rounds: Whole = Field(ROUNDS, ge=1, le=1000, description="the most rounds of inverse RL on one model")
    seed: Whole = Field(0, ge=0, le=2**31, description="the same seed and bags give the same policy")


def _check_new(out: Path, *names: str) -> None:
    check_writable(out, directory=True)
    for name in names:
        if (out / name).exists():
            raise InputError(f"{out / name} exists; give another --out")


def model(words: Sequence[str]) -> None:
    parser = Parser("train model", "fit a model of the drone to recorded flights")
    parser.add_model(Fitting)
    job = validate(Fitting, parser.values(words), "")
    _check_new(job.out, MODEL, PLOT)
    logs = [read_log(path, job.racer) for path in job.bag]
    check_alike(logs)
    told, flights = Told.of(logs[0].settings), [sortie for log in logs for sortie in log.flights]
    guess = fit_one_step(told, flights)
    models = {"one-step": guess, "lagged": fit_lagged(told, flights, guess)}
    print_models(told, models, flights)
    document = {name: fitted._asdict() for name, fitted in models.items()}
    write_atomically(job.out / MODEL, (json.dumps(document, indent=1) + "\n").encode())
    write_atomically(job.out / PLOT, prediction_plot(told, models, flights))
    print(f"wrote {job.out / MODEL} and {job.out / PLOT}")


def apprentice(words: Sequence[str]) -> None:
    parser = Parser("train apprentice", "learn a model and a reward from a pilot's recorded flights")
    parser.add_model(Lesson)
    job = validate(Lesson, parser.values(words), "")
    if job.task != TASK:
        raise InputError(f"task: the apprentice learns {TASK}, not {job.task}")
    _check_new(job.out, POLICY, PLOT)
    demos, others = ([read_log(path, job.racer) for path in paths] for paths in (job.demos, job.bag))
    demonstrations = [log.demonstration() for log in demos]
    check_alike([*demos, *others])
    settings, flights = demos[0].settings, [sortie for log in demos + others for sortie in log.flights]
    told = Told.of(settings)
    with progress_bar("learning", job.rounds * (2 if job.refits else 1)) as update:
        learned = learn(
            told,
            flights,
            demonstrations,
            partial(fly_skill, settings),
            refits=job.refits,
            rounds=job.rounds,
            seed=job.seed,
            progress=lambda: update(1),
        )
    names = ["first fit", *(f"refit {number + 1}" for number in range(job.refits))]
    print_models(told, dict(zip(names, learned.models, strict=True)), learned.flights)
    print_inference(learned.inference)
    training = job.model_dump(include={"refits", "rounds", "seed"}) | {
        "pilots": [log.pilot for log in demos],
        "recorded_seconds": seconds(flights),
        "mismatch": learned.inference.mismatch,
    }
    write_policy(job.out / POLICY, learned.skill.policy(training))
    write_atomically(job.out / PLOT, prediction_plot(told, {"model": learned.skill.model}, learned.flights))
    print(f"wrote {job.out / POLICY} and {job.out / PLOT}")
