"""Files and options as people write them, and clear refusals for the rest."""

import json

import numpy as np
import pytest
from flights import STORED, fly
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save_file

from drone_controllers.learned.policy import SHIPPED
from drone_sim.errors import InputError
from drone_sim.policy_file import read_policy, write_policy
from drone_sim.settings.resolve import resolve

CLEAN = "waypoints:\n  - [-4.0, 16.5]\n  - [3, 9]\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
        "# my course\n---\nwaypoints:  # two\n- [-4, 1.65e1]\n\n- [+3., 09]   \n...\n",
        "waypoints: [['-4', \"16.5\"], {x: 3, z: 9},]",
        "- [-4, 16.5]\n- [3, 9]",
        "[[-4, 16.5], [3, 9]]",
        "-4, 16.5\n3, 9",
        "waypoints:\n  - - -4\n    - 16.5\n  - [3,9]",
    ],
)
def test_courses_as_people_save_them(write, content):
    assert resolve(course=write("my course.yaml", content)).courses[0].layout == [(-4, 16.5), (3, 9)]


@pytest.mark.parametrize(
    "content",
    [
        "-4,16.5\n3,9",
        "x,z\r\n-4,16.5\r\n3,9\r\n,\r\n".encode("utf-8-sig"),
        "sep=;\nMy course;;\n;;\nName;Z (m);X [m]\nTür;16,5;-4\nlast;9;3".encode("cp1252"),
        "x\tz\n\N{MINUS SIGN}4\t16,5\n3\t9".encode("utf-16"),
        ',"x","z"\r0,"-4","16,5"\r1,3,9',
        "# z x\n1.65e+01  -4.0e+00\n# last\n9 3\n",
    ],
)
def test_courses_as_spreadsheets_save_them(write, content):
    assert resolve(course=write("course.CSV", content)).courses[0].layout == [(-4, 16.5), (3, 9)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("x,y,z\n1,2,3", "line 1: the axes must be x, z, not x, y, z"),
        ("1,2\n1,2,3", "line 2: expected x and z.*3 values"),
        ("x,z\n1,5,2", "line 2.*decimal point"),
        ("x,z\n1,2\n\n3,", "line 4: expected a number"),
        ("x (cm),z (cm)\n1,2", "line 1: expected a number of metres"),
        ("x\tz\n1,234\t2", "two ways"),
        ("x,z\n#N/A,2\n3,9", "line 2: expected a number"),
        ("", "at least 1"),
    ],
)
def test_a_bad_table_is_named_with_its_cause(write, content, cause):
    with pytest.raises(InputError, match=f"bad.csv.*{cause}"):
        resolve(course=write("bad.csv", content))


@given(st.lists(st.tuples(st.floats(-13.625, 13.625), st.floats(0, 27.25)), min_size=1, max_size=5))
def test_any_course_inside_the_field_is_read_exactly(tmp_path_factory, points):
    path = tmp_path_factory.getbasetemp() / "drawn.yaml"
    points = [(0, 0), (0, 9), *points]
    path.write_text(json.dumps({"waypoints": points}))
    assert resolve(course=path).courses[0].layout == points


LAUGHS = "a0: &a0 [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
    f"a{k}: &a{k} [{', '.join([f'*a{k - 1}'] * 10)}]\n" for k in range(1, 12)
)


@pytest.mark.parametrize(
    ("option", "content", "cause"),
    [
        ("course", "waypoints: [[1, 2], [14, 2]]", "waypoint 2.*outside the field"),
        ("course", "waypoints: [[1,5, 2,5]]", "entry 1.*decimal point"),
        ("course", "waypoints: [[nan, 2]]", "finite"),
        ("course", "waypoints: [[.nan, 2]]", "number"),
        ("course", "waypoints: [[1, 2], [3", "line [12]"),
        ("course", "waypoints: []", "at least 1"),
        ("course", "", "waypoints: field required"),
        ("course", "waypoint: [[1, 2]]", "did you mean 'waypoints'"),
        ("course", "waypoints: [[1, 2, 3]]", r"3 values \(the planar drone has no y"),
        ("config", "- [1, 2]", "key: value"),
        ("config", "drone: {mass: 1,5}", "mass: write a decimal point"),
        ("config", "pid: {max_speed: 8,5}", "max_speed: write a decimal point"),
        ("config", "config: other.yaml", "cannot name another"),
        ("config", "pid_2: {position_p: -1}", "pid_2.position_p"),
        ("course", "waypoints:\n\t- [1, 2]", "tabs"),
        ("course", b"waypoints: [[1, 2]] # \xe9", "UTF-8"),
        ("course", "waypoints: " + "[" * 21 + "]" * 21, "nested deeper"),
        ("course", "waypoints: " + "[" * 100_000, "nest"),
        ("config", LAUGHS, "aliases expanded"),
        ("config", "seed: &a [*a]", "no anchor"),
        ("config", "drone: {mass: 1}\ndrone: {arm: 1}", "line 2.*'drone' is repeated"),
        ("config", "drone:\n  mass: 1,5", "drone.mass.*decimal point"),
        ("config", "drone: {mas: 1}", "did you mean 'mass'"),
        ("config", "drone: {thrust_min: 11}", "below thrust_max"),
        ("config", "drone: 3", "drone: expected"),
        ("config", "dron: {}", "did you mean 'drone'"),
        ("config", "pid: {position_p: -1}", "pid.position_p"),
        ("config", "preview: 0", "preview"),
        ("config", "race: {spread: 20}", "field reaches only"),
        ("conditions", "wind: inf", "wind.*finite"),
        ("conditions", "observation_delay: 1.5", "observation_delay"),
        ("conditions", "wind:", "got nothing"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_file_is_named_with_its_cause(write, option, content, cause):
    with pytest.raises(InputError, match=f"bad.yaml.*{cause}"):
        resolve(**{option: write("bad.yaml", content)})


def test_a_huge_file_is_refused(write):
    with pytest.raises(InputError, match="32 MiB"):
        resolve(course=write("huge.yaml", b"#" * (32 * 2**20 + 1)))


def test_arguments_win_over_the_config_which_wins_over_the_defaults(write):
    config = write(
        "c.yaml",
        "seed: 4\npreview: 2\ndrone: {mass: 2}\nconditions: {drag: 1e-3}\npid: {rate_p: 3}\npid_2: {rate_p: 4}",
    )
    settings = resolve(config=config, preview="3", controller="PID, pid", conditions="Rough", sync="False")
    assert (settings.options.seed, settings.options.preview, settings.options.sync) == (4, 3, False)
    assert (settings.drone.mass, settings.drone.arm) == (2.0, 0.25)
    assert (settings.conditions.drag, settings.conditions.wind) == (0.001, 1.0)
    assert [racer.parameters["rate_p"] for racer in settings.racers] == [3, 4]


def test_zero_and_false_count_as_given(write):
    settings = resolve(config=write("c.yaml", "seed: 4\nspeed: 2"), seed=0, speed=0.0, view=False)
    assert (settings.options.seed, settings.options.speed, settings.options.view) == (0, 0, False)


def test_a_tilde_is_the_home_directory(write, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write("c.yaml", CLEAN), write("w.yaml", "wind: 2")
    settings = resolve(course="~/c.yaml", conditions="~/w.yaml", json="~/out.json")
    assert (len(settings.courses), settings.conditions.wind) == (1, 2)
    assert settings.options.json_file == tmp_path / "out.json"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["eval", "--controller", "sca"], "did you mean 'sac'"),
        (["race", "--controller", ",".join(["pid"] * 33)], "at most 32"),
        (["eval", "--controller", ",".join(["pid"] * 1001)], "at most 1000"),
        (["eval", "--controller", "teleop"], "--bag"),
        (["eval", "--duration", "1e9"], "duration"),
        (["eval", "--duration", "1,5"], "decimal point"),
        (["eval", "--seed", "-1"], "seed"),
        (["eval", "--task", "rase"], "did you mean 'race'"),
        (["eval", "--conditions", "ruogh"], "did you mean 'rough'"),
        (["eval", "--sweep", "wnd=1"], "did you mean 'wind'"),
        (["eval", "--course", "nowhere.yaml"], "nowhere.yaml: No such file"),
        (["eval", "--json", "/dev/null/x.json"], "cannot write"),
        (["race", "controller:=pid"], "--controller pid"),
        (["race", "--sync", "false", "--speed", "0"], "speed must be above 0"),
        (["race", "--bogus"], "--bogus"),
        (["replay", "nowhere"], "no such bag"),
        (["train", "sac", "--out", "x", "--steps", "1", "--minutes", "1"], "not both"),
        (["train", "sac", "--out", "x", "--resume"], "nothing to resume"),
    ],
)
def test_a_bad_option_gets_one_line(cli, words, cause):
    status, output = cli(*words)
    assert status != 0 and cause in output and len(output.splitlines()) == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"task": "forage"}, "for the task forage"),
        ({"features": "race/99"}, "features race/99"),
        ({"tensors": {"weight0": np.zeros((3, 2), np.float32), "bias0": np.zeros(2, np.float32)}}, "damaged"),
        ({"tensors": {"weight0": np.full((32, 2), np.nan)}}, "NaN"),
    ],
)
def test_a_policy_that_does_not_fit_is_refused(tmp_path, change, cause):
    policy = read_policy(SHIPPED / "sac_race.safetensors")
    write_policy(tmp_path / "p.safetensors", type(policy)(**vars(policy) | change))
    with pytest.raises(InputError, match=f"p.safetensors.*{cause}"):
        fly(tmp_path / "p.safetensors")


def test_a_cut_foreign_or_newer_policy_is_refused(write, tmp_path):
    with pytest.raises(InputError, match="cut"):
        fly(write("cut.safetensors", (SHIPPED / "sac_race.safetensors").read_bytes()[:-9]))
    for header, cause in ((None, "not a drone_sim policy"), ({"drone_sim": '{"format": 2}'}, "newer")):
        save_file({"w": np.zeros(1)}, tmp_path / "other.safetensors", header)
        with pytest.raises(InputError, match=cause):
            fly(tmp_path / "other.safetensors")


def test_the_stored_course_settings_and_conditions_open():
    settings = resolve(**{name: STORED / f"{name}.yaml" for name in ("course", "config", "conditions")})
    assert settings.courses[0].layout == [(-4, 16.5), (3, 9)]
    assert (settings.drone.mass, settings.rules["capture_radius"], settings.options.preview) == (1.1, 1.5, 3)
    assert settings.racers[0].parameters["position_p"] == 1.25
    assert (settings.conditions.wind, settings.conditions.command_delay) == (0.5, 1)
