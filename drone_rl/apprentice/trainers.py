"""From bags to files: fitting a model alone, and the whole apprenticeship."""

import json
from functools import partial

from drone_controllers.aerobatics.model import PriorKnowledge
from drone_rl.apprentice.fit import fit_lagged, fit_one_step
from drone_rl.apprentice.flight_logs import check_alike, fly_apprentice, read_log
from drone_rl.apprentice.report import prediction_plot, print_inference, print_models
from drone_rl.apprentice.segments import seconds
from drone_rl.apprentice.settings import MODEL, PLOT, ApprenticeOptions, ModelOptions
from drone_rl.apprentice.training import learn
from drone_rl.training.settings import POLICY
from drone_sim.policy_file import write_policy
from drone_sim.support.files import write_atomically
from drone_sim.support.progress import progress_bar


def train_model(options: ModelOptions) -> None:
    """Fit by both criteria, print the two models, and write them and their plot."""
    logs = [read_log(path, options.racer) for path in options.bag]
    check_alike(logs)
    prior, segments = PriorKnowledge.of(logs[0].settings), [segment for log in logs for segment in log.flights]
    guess = fit_one_step(prior, segments)
    models = {"one-step": guess, "lagged": fit_lagged(prior, segments, guess)}
    print_models(prior, models, segments)
    document = {name: fitted._asdict() for name, fitted in models.items()}
    write_atomically(options.out / MODEL, (json.dumps(document, indent=1) + "\n").encode())
    write_atomically(options.out / PLOT, prediction_plot(prior, models, segments))
    print(f"wrote {options.out / MODEL} and {options.out / PLOT}")


def train_apprentice(options: ApprenticeOptions) -> None:
    """Learn a model and a cost, print them, and write the policy and the model's plot."""
    demos, others = ([read_log(path, options.racer) for path in paths] for paths in (options.demos, options.bag))
    demonstrations = [log.demonstration() for log in demos]
    check_alike([*demos, *others])
    settings, segments = demos[0].settings, [segment for log in demos + others for segment in log.flights]
    prior = PriorKnowledge.of(settings)
    with progress_bar("learning", options.rounds * (2 if options.refits else 1)) as update:
        learned = learn(
            prior,
            segments,
            demonstrations,
            partial(fly_apprentice, settings),
            refits=options.refits,
            rounds=options.rounds,
            seed=options.seed,
            progress=lambda: update(1),
        )
    names = ["first fit", *(f"refit {number + 1}" for number in range(options.refits))]
    print_models(prior, dict(zip(names, learned.models, strict=True)), learned.segments)
    print_inference(learned.inference)
    training = options.model_dump(include={"refits", "rounds", "seed"}) | {
        "pilots": [log.pilot for log in demos],
        "recorded_seconds": seconds(segments),
        "mismatch": learned.inference.mismatch,
    }
    write_policy(options.out / POLICY, learned.model_and_cost.policy(training))
    write_atomically(
        options.out / PLOT, prediction_plot(prior, {"model": learned.model_and_cost.model}, learned.segments)
    )
    print(f"wrote {options.out / POLICY} and {options.out / PLOT}")
