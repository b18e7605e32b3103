"""Spreads independent calls over processes or a Dask cluster. The engine is joblib's."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import TypeVar

from pydantic import Field

from drone_sim.errors import InputError
from drone_sim.settings.section import Section, Whole

Result = TypeVar("Result")


class Workers(Section):
    jobs: Whole = Field(1, ge=1, le=1024, description="processes to spread the work over; the results are the same")
    cluster: str | None = Field(None, description="spread it over the Dask scheduler at this address instead")

    @property
    def serial(self) -> bool:
        """Whether all the work is done in this process."""
        return self.jobs == 1 and not self.cluster

    def run(self, calls: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        """The result of each call, in order."""
        if self.serial:
            yield from (call() for call in calls)
            return
        from joblib import Parallel, delayed, parallel_config

        from drone_sim.support.child import end_with

        with ExitStack() as stack:
            if self.cluster:
                from distributed import Client

                try:
                    stack.enter_context(Client(self.cluster, timeout=10))
                except (OSError, ValueError) as error:
                    raise InputError(f"cluster: no Dask scheduler answers at {self.cluster} ({error})") from None
                stack.enter_context(parallel_config("dask"))
            else:
                stack.enter_context(parallel_config("loky", initializer=end_with, initargs=(os.getpid(),)))
            engine = Parallel(-1 if self.cluster else self.jobs, return_as="generator", batch_size=1)
            yield from engine(delayed(call)() for call in calls)
