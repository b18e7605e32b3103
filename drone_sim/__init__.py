"""The platform: a planar drone, its tasks and referee, and the ROS 2 graph that runs them."""
