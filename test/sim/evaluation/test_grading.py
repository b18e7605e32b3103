"""A folder of controllers is graded by one command, whatever some of them do."""

import csv
import json
import re
import shutil

import pytest
from flights import CLASS, fly

from drone_controllers.learned.policy import SHIPPED
from drone_sim.errors import InputError
from drone_sim.racers.folder import find_controllers

HOVER = "def act(seen):\n    return 4.905, 4.905\n"
SUBCLASS = "from drone_sim.controller import Controller\nclass Base(Controller):\n    def act(self, seen): ...\n"


def folder_of(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({"ada/controller.py": HOVER, "bob/src/main.py": HOVER, "José Ñ.py": HOVER}, ["José Ñ", "ada", "bob"]),
        ({"hw/ada/c.py": HOVER, "hw/bob/one.py": HOVER, "hw/bob/two.PY": HOVER}, ["ada", "bob/one", "bob/two"]),
        ({"a/ada/c.py": HOVER, "a/bob/c.py": HOVER, "b/ada/c.py": HOVER}, ["a/ada", "a/bob", "b/ada"]),
        (
            {
                "ada/c.py": "import gains\n" + HOVER,
                "ada/gains.py": "KP = 1",
                "ada/plot.py": "import c",
                "bob.py": HOVER,
            },
            ["ada", "bob"],
        ),
        (
            {"ada/base.py": SUBCLASS, "ada/c.py": "from base import Base\nclass C(Base): ...", "bob.py": HOVER},
            ["ada", "bob"],
        ),
        (
            {"ada.py": "from lib import pd\n" + HOVER, "lib/pd.py": "def pd(e): ...", "util.py": "", "bob.py": HOVER},
            ["ada", "bob"],
        ),
        (
            {"ada.py": "def act(seen)\n", "bob.py": "def control(seen): ...", "cy/main.py": "print(1)"},
            ["ada", "bob", "cy"],
        ),
        (
            {"ada/c.py": HOVER, "ada/.venv/x.py": HOVER, "__MACOSX/ada/._c.py": HOVER, "b.py": HOVER.encode("utf-16")},
            ["ada", "b"],
        ),
        ({"seed_0/policy.safetensors": "", "ada/c.py": HOVER, "ada/run/policy.safetensors": ""}, ["ada", "seed_0"]),
        ({"seed_0/policy.safetensors": "", "ada.py": HOVER}, ["ada", "seed_0"]),
        ({"week 1/ada/c.py": HOVER, "week 1/bob/main.py": "print(1)", "week 1/cy/c.py": HOVER}, ["ada", "bob", "cy"]),
        ({"ada.py": HOVER, "bob.py": "import ada\n" + HOVER, "cy.py": "import bob\n" + HOVER}, ["ada", "bob", "cy"]),
        ({"controller.py": HOVER}, ["class"]),
    ],
)
def test_controllers_are_found_and_named_by_what_tells_them_apart(tmp_path, files, wanted):
    assert sorted(find_controllers(folder_of(tmp_path / "class", files))) == wanted


def test_an_empty_or_huge_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no controller"):
        find_controllers(folder_of(tmp_path, {"notes.txt": ""}))
    with pytest.raises(InputError, match="1,001 controllers, and the limit is 1,000"):
        find_controllers(folder_of(tmp_path, {f"{number}.py": HOVER for number in range(1001)}))


@pytest.fixture
def a_class(tmp_path):
    more = {
        "=SUM(1), é/mine.py": HOVER,
        "prints/p.py": "import os\nprint('hello')\ndef act(seen):\n"
        "    os.write(2, b'tick %d\\n' % seen.tick * 99)\n    return 5, 5\n",
        "syntax/s.py": "import math\ndef act(seen)\n    return 5, 5\n",
        "hog/h.py": "kept = []\ndef act(seen):\n    while seen.tick == 50:\n"
        "        kept.append(b'x' * 10**7)\n    return 5, 5\n",
        "asks/a.py": "print('before')\ngain = input()\n" + HOVER,
        "empty/main.py": "x = 1\n",
        "learner/policy.safetensors": (SHIPPED / "sac_race.safetensors").read_bytes(),
        "torn/policy.safetensors": b"PK" * 99,
    }
    return folder_of(shutil.copytree(CLASS, tmp_path / "class"), more)


def test_a_class_is_graded_and_each_failure_is_told_apart(cli, tmp_path, a_class):
    files = {name: tmp_path / f"grades.{name}" for name in ("csv", "log", "json")}
    words = ["eval", "--controller", a_class, "--episodes", 2, "--duration", 5, "--timeout", 0.5, "--memory", 0.1]
    status, output = cli(*words, *(word for name, path in files.items() for word in (f"--{name}", path)))
    with files["csv"].open(encoding="utf-8-sig", newline="") as file:
        rows = {row["controller"]: row for row in csv.DictReader(file)}
    faults = {
        "syntax": r"syntax: .*s.py, line 2 \[before the first tick\]",
        "raises": r"exception: ZeroDivisionError.*raises.py, line 7 \[tick 100, seed 0\]",
        "ned": r"exit: .*ned.py, line 7 \[tick 100",
        "loops": r"hang: .*loops.py, line [67] .*\[tick 0",
        "hog": r"memory: .*h.py, line [34] .*\[tick 50",
        "nan": r"bad command: .*NaN.*nan.py, line 7 \[tick 100",
        "asks": "exception: EOFError.*line 2. A controller cannot ask for input",
        "empty": "refused: .*holds no controller",
        "torn": "refused: .*neither a Python file",
    }
    assert status == 1 and {name for name, row in rows.items() if row["fault"]} == set(faults)
    for name, fault in faults.items():
        assert re.match(fault, rows[name]["fault"]) and rows[name]["score"] == ""
        assert re.search(f"- +{name} +{fault}", output)
    for name in ("lee", "max", "kim", "ramp", "noisy", "learner"):
        assert float(rows[name]["score"]) == fly(rows[name]["source"], range(2), duration=5).mean
    assert "'=SUM(1), é" in rows and "=SUM(1), é" in output
    log = files["log"].read_text()
    assert "hello" not in output and "tick 299" not in output and len(log) < 200_000
    assert all(words in log for words in ("hello", "tick 299", "before", "return 1 / 0"))
    assert [each["controller"] for each in json.loads(files["json"].read_text())["failures"]] == sorted(faults)


def test_each_good_score_is_that_of_a_live_race(ros, cli, tmp_path):
    folder = folder_of(tmp_path / "class", {"plain one.py": "def act(seen):\n    return 4.95 + seen.vz / -9, 4.95\n"})
    for name in ("lee", "max", "ramp", "noisy"):
        shutil.copytree(CLASS / name, folder / name)
    words = ("--controller", folder, "--duration", 5, "--seed", 3)
    race = ros.cli("race", *words, "--speed", 0, "--no-view", "--json", ros.results_file)
    assert cli("eval", *words, "--episodes", 1, "--jobs", 1, "--json", tmp_path / "r.json")[0] == race.finish() == 0
    graded = json.loads((tmp_path / "r.json").read_text())["results"]
    assert ros.episodes() == {each["controller"].replace(" ", "_"): each["episodes"][0] for each in graded}


def test_one_bad_file_in_a_list_does_not_end_the_others(cli, tmp_path, write):
    words = ("eval", "--controller", f"{write('bad.py', 'def act(seen)')},pid", "--episodes", 2, "--duration", 1)
    for _ in range(2):  # the second run replaces the first one's file
        status, output = cli(*words, "--csv", tmp_path / "g.csv")
        assert status == 1 and "SyntaxError" in output and re.search(r"1 +pid", output)
    assert "exists" in cli(*words, "--csv", write("marks.csv", "controller,source,score\n"))[1]


def test_a_run_in_which_all_fail_still_has_its_rows(cli, tmp_path, write):
    status, output = cli(
        "eval",
        "--controller",
        write("bad.py", "def act(seen): 1 / 0"),
        "--sweep",
        "wind=0,1",
        "--report",
        tmp_path / "r",
    )
    assert status == 1 and re.search("- +bad +exception", output)
    assert "ZeroDivisionError" in (tmp_path / "r" / "index.html").read_text()
