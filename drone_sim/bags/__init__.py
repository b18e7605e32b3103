"""Writing and reading rosbag2 recordings, with no ROS installed."""
