"""From the `controller` option to a controller at work, whether it is ours or a user's."""
