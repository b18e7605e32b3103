name: colcon

on: [push, pull_request]

jobs:
  build-and-test:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        distro: [jazzy, kilted]
    container: ros:${{ matrix.distro }}-ros-base
    env:
      ROS_AUTOMATIC_DISCOVERY_RANGE: LOCALHOST
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/drone_sim
      - name: Install
        run: |
          apt-get update && apt-get install -y python3-venv
          rosdep update && rosdep install --from-paths src --ignore-src -y
          python3 -m venv --system-site-packages /opt/venv
          /opt/venv/bin/pip install torch --index-url https://download.pytorch.org/whl/cpu
          /opt/venv/bin/pip install -r src/drone_sim/requirements-ros.txt \
            gymnasium tensorboard stable-baselines3 casadi hypothesis distributed
      - name: Build and test
        run: |
          source /opt/ros/${{ matrix.distro }}/setup.bash
          source /opt/venv/bin/activate
          export PYTHONPATH=$(python -c 'import site; print(site.getsitepackages()[0])'):$PYTHONPATH
          python -m colcon build
          source install/setup.bash
          python -m colcon test --event-handlers console_direct+ --return-code-on-test-failure
