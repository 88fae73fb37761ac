import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from graphmem import GraphMem
from tests.support import eventually


def test_flush_waits_for_a_job_that_another_worker_is_committing_and_for_what_that_queues(spare):
    with GraphMem(home=spare, embedding_model="none") as mem, GraphMem(home=spare, embedding_model="none") as other:
        note, (ours, theirs) = mem.add("Perrin breeds finches"), (each._runtime.running for each in (mem, other))
        eventually(lambda: not mem.jobs.list())
        begun, may_commit = threading.Event(), threading.Event()

        def queue_another(change):
            change.client = ours.backend.client
            change.enqueue("link", [note.id])
            begun.set()
            assert may_commit.wait(60)

        with ThreadPoolExecutor() as threads:
            threads.submit(theirs.backend.change, mem.space, queue_another)
            assert begun.wait(60)
            flushed = threads.submit(mem.flush)
            try:
                threads.submit(mem.flush, timeout=0.1).result(30)
                with pytest.raises(TimeoutError):
                    flushed.result(0.5)
            finally:
                may_commit.set()
            assert flushed.result().waiting == 0 and not mem.jobs.list()
