"""Where jobs run: in this process, in processes beside it, or on a Dask cluster."""

import os
import signal
import sys
import threading
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, Future, wait

import cloudpickle
import loky
import psutil
import torch

from advmnist.errors import AdvmnistError, describe, explained
from advmnist.harness.run import Job, Outcome, run
from advmnist.models.fingerprint import own_file
from advmnist.progress import say

Results = Generator[tuple[Job, Outcome | str], None, None]  # a string says why the job failed
CONNECT_SECONDS = 10
_ONE_RUN_AT_A_TIME = threading.Lock()  # the threads of a Dask worker would share one random generator
_THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT")


def in_this_process(jobs: list[Job]) -> Results:
    for job in jobs:
        if job.model.recipe is None:
            say(f"Fitting {job.title}")  # an estimator reports no progress
        try:
            result: Outcome | str = run(job)
        except Exception as error:
            result = describe(error)
        yield job, result


def side_by_side(jobs: list[Job], count: int) -> Results:
    """Each worker is a pool of its own, so that one that is killed takes no other run with it."""
    count = min(count, len(jobs))
    environment = dict.fromkeys(_THREAD_LIMITS, str(max(1, torch.get_num_threads() // max(count, 1))))
    waiting = [(job, _packed(job)) for job in reversed(jobs)]
    running: dict[Future, tuple[Job, loky.ProcessPoolExecutor]] = {}
    idle: list[loky.ProcessPoolExecutor] = []
    try:
        while waiting or running:
            while waiting and len(running) < count:
                job, packed = waiting.pop()
                worker = idle.pop() if idle else loky.ProcessPoolExecutor(1, initializer=_serve, env=environment)
                running[worker.submit(_run_packed, packed)] = job, worker
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, worker = running.pop(future)
                if future.exception():
                    worker.shutdown(kill_workers=True)
                    yield job, "Its process died, perhaps for lack of memory."
                else:
                    idle.append(worker)
                    yield job, future.result()
    finally:
        for worker in (*idle, *(worker for _, worker in running.values())):
            worker.shutdown(kill_workers=True)


def on_cluster(jobs: list[Job], address: str) -> Results:
    """Dask gives a dead worker's job to another. Nothing is read from or written to a shared disk."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise AdvmnistError('--scheduler needs Dask. In a clone of advmnist: pip install ".[cluster]"') from None
    with explained(f"Cannot reach a Dask scheduler at {address}"):
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    with client:
        if not client.nthreads():
            say(f"Waiting for workers to join {address}")
        futures = {client.submit(_run_packed, _packed(job), pure=False): job for job in jobs}
        for future in as_completed(futures, loop=client.loop):
            try:
                result = future.result()
            except Exception as error:
                result = describe(error)
            yield futures[future], result


def _packed(job: Job) -> bytes:
    """The job with the user's code inside: the model's file, and the modules that it imports from beside it."""
    folder = job.model.code_folder
    modules = [
        module
        for name, module in list(sys.modules.items())
        if folder and (file := own_file(module)) and file.is_relative_to(folder) and module.__name__ == name
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        with explained(f"Cannot send {job.model.name} to a worker"):
            return cloudpickle.dumps(job)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _run_packed(packed: bytes) -> Outcome | str:
    try:
        with _ONE_RUN_AT_A_TIME:
            return run(cloudpickle.loads(packed))
    except Exception as error:
        return describe(error)


def _serve() -> None:
    """Prepare a local worker: what a model prints must not mix with --json, and a killed sweep must end it."""
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def outlive_no_parent() -> None:
        psutil.Process(os.getppid()).wait()
        os._exit(1)

    threading.Thread(target=outlive_no_parent, daemon=True).start()
