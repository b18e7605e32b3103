# Every target builds .venv as far as it needs to, with the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
# Beside a sourced ROS, .venv sees the system's coverage; requirements-ros.txt says why that matters.
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt $(if $(ROS_DISTRO),'coverage>=7.6.1') --editable
# The rclpy wheels exist for x86-64 Linux alone, and must never shadow a sourced ROS.
WHEELS := $(if $(ROS_DISTRO),,$(filter Linux-x86_64,$(shell uname -s)-$(shell uname -m)))
ROS := $(if $(WHEELS),ros,test)

.PHONY: race test lint format lock

race: .venv/race.done
	$(BIN)/drone-sim race $(ARGS)

# Three workers suit two cores, since the ROS tests spend much of their time waiting.
test: lint
	$(BIN)/pytest --numprocesses 3 --dist worksteal $(ARGS)

lint: .venv/dev.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/dev.done
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# Pins what .venv holds now. Names that pip cannot install, and the CPU suffix of torch, are dropped.
lock: .venv/dev.done
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu//' \
		| grep -vE '^(rclpy|rcutils|rmw_.*|rosidl_.*|.*_msgs|.*_srvs|.*_interfaces)==' > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv $(if $(ROS_DISTRO),--system-site-packages) .venv

.venv/race.done: setup.py requirements.txt constraints.txt | $(BIN)/python
	$(INSTALL) '.[$(ROS)]'
	touch $@

.venv/dev.done: setup.py requirements.txt constraints.txt | $(BIN)/python
	$(INSTALL) '.[$(ROS),train,dev]'
	touch $@ .venv/race.done
