"""The topics of a race, and how to read their messages. Nothing here imports ROS."""
