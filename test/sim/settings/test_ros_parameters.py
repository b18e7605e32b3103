"""Config files in ROS's form."""

import pytest
import yaml

from drone_sim.errors import InputError
from drone_sim.settings.resolve import resolve, resolve_over

OF_ANY_NODE = {"launcher": 18506, "network": False, "start_type_description_service": True, "use_sim_time": False}


def block(node, **values):
    return yaml.safe_dump({node: {"ros__parameters": values}}) + "\n"


def dump(node, **values):
    return block(node, **OF_ANY_NODE | values)


def speeds(path, controller="pid,pid"):
    return [racer.parameters["max_speed"] for racer in resolve(config=path, controller=controller).racers]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (block("/pid/controller", max_speed=3), [3, 9.92]),
        (block("/sim1/pid_2/controller", max_speed=3), [9.92, 3]),
        ("sim1:\n  pid:\n    controller:\n      ros__parameters: {max_speed: 3}", [3, 9.92]),
        (block("/**", max_speed=3, use_sim_time=True), [3, 3]),
        (block("/**/controller", max_speed=3), [3, 3]),
        (block("/*/controller", max_speed=3), [3, 3]),
        (block("/sim1/**", max_speed=3), [3, 3]),
        (block("/pid/**", max_speed=3), [3, 9.92]),
        (block("/**/pid_2/*", max_speed=3), [9.92, 3]),
        (block("/**", max_speed=3) + block("/pid_2/controller", max_speed=4) + block("/planner", max_speed=5), [3, 4]),
        ("pid: {max_speed: 2}\n" + block("/pid_2/controller", max_speed=4), [2, 4]),
        (dump("/mine/controller", controller="pid", max_speed=3) + dump("/referee"), [3, 3]),
    ],
)
def test_a_block_sets_the_racers_whose_nodes_it_names(write, text, expected):
    assert speeds(write("p.yaml", text)) == expected


def test_a_dump_says_who_flies_and_a_sweep_wins_over_it(write):
    path = write("p.yaml", dump("/pid/controller", controller="pid", max_speed=3))
    assert [(racer.name, racer.parameters["max_speed"]) for racer in resolve(config=path).racers] == [("pid", 3)]
    assert resolve_over(None, {"config": path}, {"pid": {"max_speed": 4}}).racers[0].parameters["max_speed"] == 4


@pytest.mark.parametrize("vehicle", ["planar", "quadrotor"])
def test_joined_dumps_give_the_race_again_but_not_its_outputs(write, tmp_path, vehicle):
    first = write("first.yaml", "drone: {mass: 0.9}\nconditions: {wind: 0.5}\npid: {max_speed: 2, rate_p: 30}")
    race = resolve(config=first, vehicle=vehicle, controller="pid", seed=7, conditions="rough", record=tmp_path / "bag")
    options = {
        name: "" if value in (None, []) else value for name, value in race.options.model_dump(mode="json").items()
    }
    text = dump("/sim1/simulator", **options) + dump("/sim1/pid/controller", controller="pid", max_speed=3)
    again = resolve(config=write("p.yaml", text))
    assert (again.drone, again.conditions, again.options.seed) == (race.drone, race.conditions, 7)
    assert again.racers[0].parameters == race.racers[0].parameters | {"max_speed": 3}
    assert not again.options.record
    first.unlink()
    with pytest.raises(InputError, match=r"first\.yaml, which is no longer there"):
        resolve(config=tmp_path / "p.yaml")


def test_a_wildcard_sets_options_and_sections_and_tells_of_what_nobody_takes(write, capsys):
    settings = resolve(config=write("p.yaml", block("/**", seed=4, controller="pid", gain=2, **{"drone.mass": 0.9})))
    assert (settings.options.seed, settings.racers[0].name, settings.drone.mass) == (4, "pid", 0.9)
    assert "no node of the race has gain" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (block("/pid/controller", max_sped=3), "did you mean 'max_speed'"),
        (block("/pid/controller", max_speed=-3), "pid.max_speed"),
        (block("/pidd/controller", max_speed=3), "unknown racer 'pidd'"),
        (block("/pid", max_speed=3), "such as /pid/controller"),
        (block("/pid", max_speed=3) + block("/simulator", seed=1), "node is /pid/controller"),
        (block("/simulator", sead=3), "did you mean 'seed'"),
        ("/pid/controller:\n  ros_parameters: {max_speed: 3}", "two underscores"),
        ("ros__parameters: {max_speed: 3}", "under a node's name"),
        ("/pid/controller:\n  ros__parameters:\n  max_speed: 3", "indent"),
        (block("/a/pid/controller", max_speed=3) + block("/b/pid/controller", max_speed=4), "differ in max_speed"),
    ],
)
def test_a_mistake_is_named(write, text, words):
    with pytest.raises(InputError, match=words):
        resolve(config=write("p.yaml", text), controller="pid")
