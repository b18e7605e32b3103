"""Flying many episodes with no ROS, and comparing their results."""
