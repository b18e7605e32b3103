"""Which seeds are for what. Published scores use those from 0 up, which nothing trains or is tuned on."""

VALIDATION_SEEDS = range(1_000_000, 1_000_016)
FIRST_DRAWN_SEED = 2**32  # training and unseeded episodes start here
