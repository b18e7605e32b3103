"""From bags to files: fitting a model alone, and the whole apprenticeship."""

import json
from functools import partial

from drone_controllers.aerobatics.model import PriorKnowledge
from drone_rl.apprentice.fit import fit_lagged, fit_one_step
from drone_rl.apprentice.flight_logs import check_alike, fly_skill, read_log
from drone_rl.apprentice.report import prediction_plot, print_inference, print_models
from drone_rl.apprentice.segments import seconds
from drone_rl.apprentice.settings import MODEL, PLOT, Fitting, Lesson
from drone_rl.apprentice.training import learn
from drone_rl.training.settings import POLICY
from drone_sim.policy_file import write_policy
from drone_sim.support.files import write_atomically
from drone_sim.support.progress import progress_bar


def fit(job: Fitting) -> None:
    logs = [read_log(path, job.racer) for path in job.bag]
    check_alike(logs)
    told, flights = PriorKnowledge.of(logs[0].settings), [sortie for log in logs for sortie in log.flights]
    guess = fit_one_step(told, flights)
    models = {"one-step": guess, "lagged": fit_lagged(told, flights, guess)}
    print_models(told, models, flights)
    document = {name: fitted._asdict() for name, fitted in models.items()}
    write_atomically(job.out / MODEL, (json.dumps(document, indent=1) + "\n").encode())
    write_atomically(job.out / PLOT, prediction_plot(told, models, flights))
    print(f"wrote {job.out / MODEL} and {job.out / PLOT}")


def teach(job: Lesson) -> None:
    demos, others = ([read_log(path, job.racer) for path in paths] for paths in (job.demos, job.bag))
    demonstrations = [log.demonstration() for log in demos]
    check_alike([*demos, *others])
    settings, flights = demos[0].settings, [sortie for log in demos + others for sortie in log.flights]
    told = PriorKnowledge.of(settings)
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
