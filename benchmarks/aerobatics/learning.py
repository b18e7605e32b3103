"""How well the model and the reward are learned, on 100 unseen seeds in `rough`."""

import numpy as np
from baselines import TrackingPid
from experiment import CRUISE_SEED, controller_from, measure, pilot_settings, train, training_data, true_model_of

from drone_controllers.aerobatics.cost import FEATURES
from drone_controllers.aerobatics.model import Model, PriorKnowledge
from drone_controllers.aerobatics.synthetic import STYLES
from drone_rl.apprentice.fit import fit_model, fit_one_step
from drone_sim.view.table import print_table

SHOWN = [FEATURES.index(name) for name in ("x", "z", "thrust_change", "torque_change")]


def apprentice_of(settings, kind=None):
    """Train on flights by the pilot, or by the class `kind`. Returns the result and a measurement of each."""
    learned = train(settings, *training_data(settings, kind))
    return learned, measure(settings, kind), measure(settings, controller_from(learned.model_and_cost.regulator))


def fits(settings, repeats=10):
    """Each fit's mean and standard deviation over several sets of recordings."""
    prior, names = PriorKnowledge.of(settings), Model._fields[:-1]
    sets = [training_data(settings, first_seed=CRUISE_SEED + 100 * number)[0] for number in range(repeats)]
    yield {"variant": "true"} | {name: f"{getattr(true_model_of(settings), name):.4f}" for name in names}
    for variant, fit in (("one-step", fit_one_step), ("lagged", fit_model)):
        models = np.array([fit(prior, segments) for segments in sets])
        cells = (f"{values.mean():.4f} ± {values.std(ddof=1):.4f}" for values in models.T)
        yield {"variant": variant} | dict(zip(names, cells, strict=False))


def main():
    print_table("models from the cruise and five demonstrations", list(fits(pilot_settings())))
    rows, styles = [], []
    for course in ("flip", "backflip", "circle", "swings"):
        learned, pilot, apprentice = apprentice_of(pilot_settings(course))
        rows.append(apprentice.row(course, pilot) | {"mismatch": f"{learned.inference.mismatch:.1%}"})
    for style in STYLES:
        settings = pilot_settings(pilot={"style": style})
        learned, pilot, apprentice = apprentice_of(settings)
        rows.append(apprentice.row(f"flips, {style}", pilot, style) | {"mismatch": f"{learned.inference.mismatch:.1%}"})
        for name, flyer in (("pilot", pilot), ("apprentice", apprentice)):
            values = {FEATURES[k]: f"{np.sqrt(flyer.features[k]):.3f}" for k in SHOWN}
            styles.append({"variant": f"{style} {name}", "counted": f"{flyer.counted:.1%}"} | values)
    learned, pilot, apprentice = apprentice_of(pilot_settings(), TrackingPid)
    unknown = {"pilot's hidden cost": "none", "mismatch": f"{learned.inference.mismatch:.1%}"}
    rows.append(apprentice.row("flips, taught by the PID", pilot) | unknown)
    print_table("\nan apprentice trained on each manoeuvre, against its own pilot", rows)
    print_table("\ntwo styles of flip: RMS errors in m, and changes of thrust in N a tick", styles)


if __name__ == "__main__":
    main()
