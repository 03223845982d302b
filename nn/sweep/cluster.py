"""Running a sweep on a Dask cluster. Workers only train: the client writes every file."""

import os

from distributed import Client, KilledWorker, WorkerPlugin, as_completed, get_worker

from nn.errors import Error
from nn.settings import Settings
from nn.sweep.records import Outcome, code_key
from nn.sweep.running import Problems, Results, train_one

SECONDS_TO_CONNECT = 10


class Data(WorkerPlugin):
    """A plugin reaches each worker once, late ones too, whereas scattered data dies with its worker."""

    def __init__(self, problems: Problems) -> None:
        self.problems = problems


def _train(plugin: str, code: str, settings: Settings) -> tuple[Outcome, str | None]:
    if code != code_key():
        raise Error(f"the worker {get_worker().address} runs another version of this program; install the same on all")
    return train_one(get_worker().plugins[plugin].problems, settings)


def on_cluster(problems: Problems, runs: dict[str, Settings], address: str) -> Results:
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
            for future in as_completed(names):
                yield names.pop(future), future.result()
                future.release()
        except KilledWorker:
            raise Error("a run killed several workers in a row; they may lack the memory for it") from None
        finally:
            client.cancel(list(names))
            client.unregister_worker_plugin(plugin)
