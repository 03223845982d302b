"""Running a sweep on a Dask cluster. Workers only train: the client writes every file."""

import logging
import os
import time
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, get_worker, wait

from nn.errors import Error
from nn.settings import Settings
from nn.sweep.records import Outcome, code_key
from nn.sweep.running import Problems, Results, train_one

SECONDS_TO_CONNECT = 10
SECONDS_WITHOUT_WORKERS = 30  # long enough for one that died to be started again
SECONDS_BETWEEN_LOOKS = 1
RESUME = "the finished runs are kept, and the same command goes on from them"


class Data(WorkerPlugin):
    """A plugin reaches each worker once, late ones too, whereas scattered data dies with its worker."""

    def __init__(self, problems: Problems) -> None:
        self.problems = problems


def _train(plugin: str, code: str, settings: Settings) -> tuple[Outcome, str | None]:
    if code != code_key():
        raise Error(f"the worker {get_worker().address} runs another version of this program; install the same on all")
    return train_one(get_worker().plugins[plugin].problems, settings)


def on_cluster(problems: Problems, runs: dict[str, Settings], address: str) -> Results:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it logs a traceback for each lost connection
    try:
        client = Client(address, timeout=SECONDS_TO_CONNECT)
    except (OSError, ValueError):
        raise Error(f"no Dask scheduler answers at {address}") from None
    with client:
        try:
            client.wait_for_workers(1, SECONDS_TO_CONNECT)
            client.run(code_key)
        except TimeoutError:
            raise Error(f"the scheduler at {address} has no workers") from None
        except (ImportError, AttributeError) as problem:
            raise Error(f"install this version of the program on the scheduler and every worker: {problem}") from None
        plugin = f"nn-data-{os.urandom(8).hex()}"  # others may be using the cluster too
        client.register_plugin(Data(problems), plugin)
        names = {client.submit(_train, plugin, code_key(), each, pure=False): name for name, each in runs.items()}
        try:
            while names:
                for future in _next_finished(client, list(names), address):
                    yield names.pop(future), future.result()
                    future.release()
        except KilledWorker:
            raise Error("a run killed several workers in a row; they may lack the memory for it") from None
        except (CancelledError, OSError):
            raise Error(f"the scheduler at {address} was lost; {RESUME}") from None
        finally:
            if client.status == "running":
                with suppress(OSError):
                    client.cancel(list(names))
                    client.unregister_worker_plugin(plugin)


def _next_finished(client: Client, futures: list[Any], address: str) -> set[Any]:
    last_had_workers = time.monotonic()
    while True:
        with suppress(TimeoutError):
            return set(wait(futures, SECONDS_BETWEEN_LOOKS, return_when="FIRST_COMPLETED").done)
        if client.status != "running":
            raise CancelledError
        if client.nthreads():
            last_had_workers = time.monotonic()
        elif time.monotonic() - last_had_workers > SECONDS_WITHOUT_WORKERS:
            raise Error(f"the scheduler at {address} has no workers left; {RESUME}")
