rosbag2_bagfile_information:
  version: 8
  storage_identifier: mcap
  starting_time:
    nanoseconds_since_epoch: 0
  duration:
    nanoseconds: 100000000
  message_count: 54
  topics_with_message_count:
  - topic_metadata:
      name: /race/settings
      type: std_msgs/msg/String
      serialization_format: cdr
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\n
        \   nsec: 854775807\n    sec: 9223372036\n  depth: 64\n  durability: 1\n  history:
        1\n  lifespan:\n    nsec: 854775807\n    sec: 9223372036\n  liveliness: 1\n
        \ liveliness_lease_duration:\n    nsec: 854775807\n    sec: 9223372036\n  reliability:
        1\n"
      type_description_hash: RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
    message_count: 1
  - topic_metadata:
      name: /race/state
      type: std_msgs/msg/String
      serialization_format: cdr
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\n
        \   nsec: 854775807\n    sec: 9223372036\n  depth: 64\n  durability: 1\n  history:
        1\n  lifespan:\n    nsec: 854775807\n    sec: 9223372036\n  liveliness: 1\n
        \ liveliness_lease_duration:\n    nsec: 854775807\n    sec: 9223372036\n  reliability:
        1\n"
      type_description_hash: RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
    message_count: 4
  - topic_metadata:
      name: /race/results
      type: std_msgs/msg/String
      serialization_format: cdr
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\n
        \   nsec: 854775807\n    sec: 9223372036\n  depth: 64\n  durability: 1\n  history:
        1\n  lifespan:\n    nsec: 854775807\n    sec: 9223372036\n  liveliness: 1\n
        \ liveliness_lease_duration:\n    nsec: 854775807\n    sec: 9223372036\n  reliability:
        1\n"
      type_description_hash: RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
    message_count: 1
  - topic_metadata:
      name: /race/markers
      type: visualization_msgs/msg/MarkerArray
      serialization_format: cdr
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\n
        \   nsec: 854775807\n    sec: 9223372036\n  depth: 64\n  durability: 1\n  history:
        1\n  lifespan:\n    nsec: 854775807\n    sec: 9223372036\n  liveliness: 1\n
        \ liveliness_lease_duration:\n    nsec: 854775807\n    sec: 9223372036\n  reliability:
        1\n"
      type_description_hash: RIHS01_86cb8800b6fb05b5eff1abd7a56f62a5641d3ae9a1c29e78e67e704f1d067dcf
    message_count: 3
  - topic_metadata:
      name: /apprentice/thrust
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\n
        \   nsec: 854775807\n    sec: 9223372036\n  depth: 64\n  durability: 1\n  history:
        1\n  lifespan:\n    nsec: 854775807\n    sec: 9223372036\n  liveliness: 1\n
        \ liveliness_lease_duration:\n    nsec: 854775807\n    sec: 9223372036\n  reliability:
        1\n"
      type_description_hash: RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
    message_count: 6
  - topic_metadata:
      name: /apprentice/scene
      type: visualization_msgs/msg/MarkerArray
      serialization_format: cdr
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\n
        \   nsec: 854775807\n    sec: 9223372036\n  depth: 64\n  durability: 1\n  history:
        1\n  lifespan:\n    nsec: 854775807\n    sec: 9223372036\n  liveliness: 1\n
        \ liveliness_lease_duration:\n    nsec: 854775807\n    sec: 9223372036\n  reliability:
        1\n"
      type_description_hash: RIHS01_86cb8800b6fb05b5eff1abd7a56f62a5641d3ae9a1c29e78e67e704f1d067dcf
    message_count: 1
  - topic_metadata:
      name: /apprentice/score
      type: std_msgs/msg/Int32
      serialization_format: cdr
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\n
        \   nsec: 854775807\n    sec: 9223372036\n  depth: 64\n  durability: 1\n  history:
        1\n  lifespan:\n    nsec: 854775807\n    sec: 9223372036\n  liveliness: 1\n
        \ liveliness_lease_duration:\n    nsec: 854775807\n    sec: 9223372036\n  reliability:
        1\n"
      type_description_hash: RIHS01_b6578ded3c58c626cfe8d1a6fb6e04f706f97e9f03d2727c9ff4e74b1cef0deb
    message_count: 1
  - topic_metadata:
      name: /apprentice/pilot
      type: std_msgs/msg/String
      serialization_format: cdr
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\n
        \   nsec: 854775807\n    sec: 9223372036\n  depth: 64\n  durability: 1\n  history:
        1\n  lifespan:\n    nsec: 854775807\n    sec: 9223372036\n  liveliness: 1\n
        \ liveliness_lease_duration:\n    nsec: 854775807\n    sec: 9223372036\n  reliability:
        1\n"
      type_description_hash: RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
    message_count: 2
  - topic_metadata:
      name: /clock
      type: rosgraph_msgs/msg/Clock
      serialization_format: cdr
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\n
        \   nsec: 854775807\n    sec: 9223372036\n  depth: 64\n  durability: 1\n  history:
        1\n  lifespan:\n    nsec: 854775807\n    sec: 9223372036\n  liveliness: 1\n
        \ liveliness_lease_duration:\n    nsec: 854775807\n    sec: 9223372036\n  reliability:
        1\n"
      type_description_hash: RIHS01_692f7a66e93a3c83e71765d033b60349ba68023a8c689a79e48078bcb5c58564
    message_count: 7
  - topic_metadata:
      name: /apprentice/odom
      type: nav_msgs/msg/Odometry
      serialization_format: cdr
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\n
        \   nsec: 854775807\n    sec: 9223372036\n  depth: 64\n  durability: 1\n  history:
        1\n  lifespan:\n    nsec: 854775807\n    sec: 9223372036\n  liveliness: 1\n
        \ liveliness_lease_duration:\n    nsec: 854775807\n    sec: 9223372036\n  reliability:
        1\n"
      type_description_hash: RIHS01_3cc97dc7fb7502f8714462c526d369e35b603cfc34d946e3f2eda2766dfec6e0
    message_count: 7
  - topic_metadata:
      name: /apprentice/ground_truth
      type: nav_msgs/msg/Odometry
      serialization_format: cdr
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\n
        \   nsec: 854775807\n    sec: 9223372036\n  depth: 64\n  durability: 1\n  history:
        1\n  lifespan:\n    nsec: 854775807\n    sec: 9223372036\n  liveliness: 1\n
        \ liveliness_lease_duration:\n    nsec: 854775807\n    sec: 9223372036\n  reliability:
        1\n"
      type_description_hash: RIHS01_3cc97dc7fb7502f8714462c526d369e35b603cfc34d946e3f2eda2766dfec6e0
    message_count: 7
  - topic_metadata:
      name: /apprentice/joint_states
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\n
        \   nsec: 854775807\n    sec: 9223372036\n  depth: 64\n  durability: 1\n  history:
        1\n  lifespan:\n    nsec: 854775807\n    sec: 9223372036\n  liveliness: 1\n
        \ liveliness_lease_duration:\n    nsec: 854775807\n    sec: 9223372036\n  reliability:
        1\n"
      type_description_hash: RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
    message_count: 7
  - topic_metadata:
      name: /apprentice/status
      type: diagnostic_msgs/msg/DiagnosticArray
      serialization_format: cdr
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\n
        \   nsec: 854775807\n    sec: 9223372036\n  depth: 64\n  durability: 1\n  history:
        1\n  lifespan:\n    nsec: 854775807\n    sec: 9223372036\n  liveliness: 1\n
        \ liveliness_lease_duration:\n    nsec: 854775807\n    sec: 9223372036\n  reliability:
        1\n"
      type_description_hash: RIHS01_5a8a36efb05fb25070fa0fb3810290c0e6cd4862b54a8fb975a1ee8dc55a333e
    message_count: 7
  compression_format: ''
  compression_mode: ''
  relative_file_paths:
  - aerobatics_0.mcap
  files:
  - path: aerobatics_0.mcap
    starting_time:
      nanoseconds_since_epoch: 0
    duration:
      nanoseconds: 100000000
    message_count: 54
  custom_data: null
  ros_distro: ''
