wind: 0.5
gust: 0.2
motor_lag: 0.02
command_delay: 1
pitch_noise_deg: 0.5
