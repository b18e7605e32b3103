"""The check of a command's outputs, before it runs."""

from drone_sim.errors import InputError
from drone_sim.files import check_writable
from drone_sim.settings.schema import Settings


def check_race_outputs(settings: Settings) -> None:
    options = settings.options
    if options.json_file:
        check_writable(options.json_file)
    if options.record:
        if options.record.exists() and not (options.record.is_dir() and not any(options.record.iterdir())):
            raise InputError(f"record: {options.record} exists, and a bag is never overwritten; give a new directory")
        check_writable(options.record, directory=True)
