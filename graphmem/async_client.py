"""The SDK with its I/O awaited. Each call runs the synchronous one in a thread, so no event loop is tied to it."""

import asyncio
import functools
from collections.abc import AsyncIterator, Callable, Coroutine
from itertools import islice
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, Unpack

from graphmem.client import GraphMem
from graphmem.errors import InvalidInput
from graphmem.model.filters import FilterArgs
from graphmem.model.records import Memory
from graphmem.model.scope import Space
from graphmem.model.threads import ThreadInfo
from graphmem.sdk.admin import Admin
from graphmem.sdk.collections import Collections
from graphmem.sdk.concepts import Concepts
from graphmem.sdk.documents import Documents
from graphmem.sdk.learned import Episodes, Personality, Profile, Supervision
from graphmem.sdk.media import MediaLibrary
from graphmem.sdk.parts import Entities, Forgetter, Jobs
from graphmem.sdk.prompts import Prompts
from graphmem.sdk.rules import Reflector, Rules
from graphmem.sdk.threads import Thread
from graphmem.sdk.types import Types
from graphmem.settings import Settings
from graphmem.store.database import Connection

P = ParamSpec("P")
T = TypeVar("T")
Inner = TypeVar("Inner")


class Wrapper(Generic[Inner]):
    def __init__(self, inner: Inner) -> None:
        self._inner = inner


def _awaited(
    method: Callable[Concatenate[Inner, P], T],
) -> Callable[Concatenate[Wrapper[Inner], P], Coroutine[Any, Any, T]]:
    @functools.wraps(method)
    async def call(self: Wrapper[Inner], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.to_thread(method, self._inner, *args, **kwargs)

    return call


def _constructor(like: Callable[P, GraphMem]) -> Callable[Concatenate["AsyncGraphMem", P], None]:
    def construct(self: "AsyncGraphMem", /, *args: P.args, **kwargs: P.kwargs) -> None:
        kwargs["lazy"] = True  # starting a server must not hold up the loop
        self._bind(like(*args, **kwargs))

    return construct


def _scoping(
    like: Callable[Concatenate[GraphMem, P], GraphMem],
) -> Callable[Concatenate["AsyncGraphMem", P], "AsyncGraphMem"]:
    @functools.wraps(like)
    def scope(self: "AsyncGraphMem", /, *args: P.args, **kwargs: P.kwargs) -> "AsyncGraphMem":
        handle = object.__new__(type(self))
        handle._bind(like(self._inner, *args, **kwargs))
        return handle

    return scope


class AsyncAdmin(Wrapper[Admin]):
    spaces = _awaited(Admin.spaces)
    stats = _awaited(Admin.stats)
    jobs = _awaited(Admin.jobs)
    retry = _awaited(Admin.retry)
    work = _awaited(Admin.work)
    llm_limits = _awaited(Admin.llm_limits)
    limit_llm = _awaited(Admin.limit_llm)
    unreviewed = _awaited(Admin.unreviewed)
    conflicts = _awaited(Admin.conflicts)
    merges = _awaited(Admin.merges)
    cypher = _awaited(Admin.cypher)
    reports = _awaited(Admin.reports)
    report = _awaited(Admin.report)
    erase = _awaited(Admin.erase)
    scrub = _awaited(Admin.scrub)
    reembed = _awaited(Admin.reembed)
    export = _awaited(Admin.export)
    restore = _awaited(Admin.restore)

    @property
    def connection(self) -> Connection:
        return self._inner.connection


class AsyncJobs(Wrapper[Jobs]):
    list = _awaited(Jobs.list)
    retry = _awaited(Jobs.retry)


class AsyncConcepts(Wrapper[Concepts]):
    define = _awaited(Concepts.define)
    get = _awaited(Concepts.get)
    tree = _awaited(Concepts.tree)
    move = _awaited(Concepts.move)
    delete = _awaited(Concepts.delete)


class AsyncDocuments(Wrapper[Documents]):
    add = _awaited(Documents.add)
    add_text = _awaited(Documents.add_text)
    add_folder = _awaited(Documents.add_folder)
    get = _awaited(Documents.get)
    list = _awaited(Documents.list)
    passages = _awaited(Documents.passages)
    check = _awaited(Documents.check)
    refresh = _awaited(Documents.refresh)
    delete = _awaited(Documents.delete)


class AsyncCollections(Wrapper[Collections]):
    tree = _awaited(Collections.tree)
    get = _awaited(Collections.get)
    organize = _awaited(Collections.organize)
    create = _awaited(Collections.create)
    describe = _awaited(Collections.describe)
    rename = _awaited(Collections.rename)
    move = _awaited(Collections.move)
    merge = _awaited(Collections.merge)
    delete = _awaited(Collections.delete)
    file = _awaited(Collections.file)
    unfile = _awaited(Collections.unfile)
    guide = _awaited(Collections.guide)
    list = _awaited(Collections.list)


class AsyncEntities(Wrapper[Entities]):
    get = _awaited(Entities.get)
    join = _awaited(Entities.join)
    split = _awaited(Entities.split)
    list = _awaited(Entities.list)


class AsyncPrompts(Wrapper[Prompts]):
    get = _awaited(Prompts.get)
    instruct = _awaited(Prompts.instruct)
    replace = _awaited(Prompts.replace)
    list = _awaited(Prompts.list)


class AsyncTypes(Wrapper[Types]):
    relation = _awaited(Types.relation)
    entity = _awaited(Types.entity)
    remove = _awaited(Types.remove)
    list = _awaited(Types.list)


class AsyncMedia(Wrapper[MediaLibrary]):
    add = _awaited(MediaLibrary.add)
    get = _awaited(MediaLibrary.get)
    search = _awaited(MediaLibrary.search)
    reprocess = _awaited(MediaLibrary.reprocess)


class AsyncForgetter(Wrapper[Forgetter]):
    run = _awaited(Forgetter.run)
    enable = _awaited(Forgetter.enable)
    disable = _awaited(Forgetter.disable)
    policy = _awaited(Forgetter.policy)


class AsyncThread(Wrapper[Thread]):
    append = _awaited(Thread.append)
    recent = _awaited(Thread.recent)
    window = _awaited(Thread.window)
    search = _awaited(Thread.search)
    summary = _awaited(Thread.summary)
    configure_summary = _awaited(Thread.configure_summary)
    prompt = _awaited(Thread.prompt)
    reply = _awaited(Thread.reply)
    state = _awaited(Thread.state)
    checkpoint = _awaited(Thread.checkpoint)
    info = _awaited(Thread.info)
    rename = _awaited(Thread.rename)
    delete = _awaited(Thread.delete)

    @property
    def id(self) -> str:
        return self._inner.id


class AsyncRules(Wrapper[Rules]):
    get = _awaited(Rules.get)
    add = _awaited(Rules.add)
    update = _awaited(Rules.update)
    remove = _awaited(Rules.remove)
    run = _awaited(Rules.run)
    list = _awaited(Rules.list)


class AsyncProfile(Wrapper[Profile]):
    __call__ = _awaited(Profile.__call__)
    release = _awaited(Profile.release)
    delete = _awaited(Profile.delete)
    set = _awaited(Profile.set)


class AsyncPersonality(Wrapper[Personality]):
    __call__ = _awaited(Personality.__call__)
    delete = _awaited(Personality.delete)
    enable = _awaited(Personality.enable)
    disable = _awaited(Personality.disable)
    set = _awaited(Personality.set)


class AsyncEpisodes(Wrapper[Episodes]):
    record = _awaited(Episodes.record)
    examples = _awaited(Episodes.examples)


class AsyncReflector(Wrapper[Reflector]):
    __call__ = _awaited(Reflector.__call__)
    after = _awaited(Reflector.after)


class AsyncSupervision(Wrapper[Supervision]):
    enable = _awaited(Supervision.enable)
    disable = _awaited(Supervision.disable)
    enabled = _awaited(Supervision.enabled)
    pending = _awaited(Supervision.pending)
    approve = _awaited(Supervision.approve)
    correct = _awaited(Supervision.correct)
    reject = _awaited(Supervision.reject)


class AsyncGraphMem(Wrapper[GraphMem]):
    """GraphMem, awaited. It opens the store on `async with`, or at the first call."""

    __init__ = _constructor(GraphMem)
    scope = _scoping(GraphMem.scope)

    def _bind(self, inner: GraphMem) -> None:
        self._inner = inner
        self.admin = AsyncAdmin(inner.admin)
        self.jobs = AsyncJobs(inner.jobs)
        self.concepts = AsyncConcepts(inner.concepts)
        self.documents = AsyncDocuments(inner.documents)
        self.collections = AsyncCollections(inner.collections)
        self.entities = AsyncEntities(inner.entities)
        self.prompts = AsyncPrompts(inner.prompts)
        self.types = AsyncTypes(inner.types)
        self.media = AsyncMedia(inner.media)
        self.forgetting = AsyncForgetter(inner.forgetting)
        self.rules = AsyncRules(inner.rules)
        self.profile = AsyncProfile(inner.profile)
        self.personality = AsyncPersonality(inner.personality)
        self.episodes = AsyncEpisodes(inner.episodes)
        self.reflect = AsyncReflector(inner.reflect)
        self.supervision = AsyncSupervision(inner.supervision)

    @property
    def space(self) -> Space:
        return self._inner.space

    @property
    def writable(self) -> bool:
        return self._inner.writable

    @property
    def settings(self) -> Settings:
        return self._inner.settings

    async def __aenter__(self) -> Self:
        try:
            await self.open()
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def iter(self, **filters: Unpack[FilterArgs]) -> AsyncIterator[Memory]:
        memories = await asyncio.to_thread(self._inner.iter, **filters)
        while page := await asyncio.to_thread(lambda: [*islice(memories, 500)]):
            for memory in page:
                yield memory

    def thread(self, id: str | ThreadInfo) -> AsyncThread:
        return AsyncThread(self._inner.thread(id))

    open = _awaited(GraphMem.open)
    close = _awaited(GraphMem.close)
    add = _awaited(GraphMem.add)
    add_many = _awaited(GraphMem.add_many)
    add_messages = _awaited(GraphMem.add_messages)
    import_from = _awaited(GraphMem.import_from)
    flush = _awaited(GraphMem.flush)
    enrich = _awaited(GraphMem.enrich)
    search = _awaited(GraphMem.search)
    context = _awaited(GraphMem.context)
    get = _awaited(GraphMem.get)
    find = _awaited(GraphMem.find)
    duplicates = _awaited(GraphMem.duplicates)
    list = _awaited(GraphMem.list)
    count = _awaited(GraphMem.count)
    update = _awaited(GraphMem.update)
    history = _awaited(GraphMem.history)
    delete = _awaited(GraphMem.delete)
    clear = _awaited(GraphMem.clear)
    link = _awaited(GraphMem.link)
    unlink = _awaited(GraphMem.unlink)
    related = _awaited(GraphMem.related)
    supersede = _awaited(GraphMem.supersede)
    archive = _awaited(GraphMem.archive)
    restore = _awaited(GraphMem.restore)
    merge = _awaited(GraphMem.merge)
    unmerge = _awaited(GraphMem.unmerge)
    feedback = _awaited(GraphMem.feedback)
    threads = _awaited(GraphMem.threads)
    share = _awaited(GraphMem.share)
    unshare = _awaited(GraphMem.unshare)
    shared_with = _awaited(GraphMem.shared_with)
    spaces = _awaited(GraphMem.spaces)
    kinds = _awaited(GraphMem.kinds)
    conflicts = _awaited(GraphMem.conflicts)
    merges = _awaited(GraphMem.merges)
    export = _awaited(GraphMem.export)
    to_networkx = _awaited(GraphMem.to_networkx)


def synchronous(mem: GraphMem | AsyncGraphMem) -> GraphMem:
    """The same handle, for code that takes either."""
    if not isinstance(mem, GraphMem | AsyncGraphMem):
        raise InvalidInput(f"Expected a GraphMem or an AsyncGraphMem, not {type(mem).__name__}.")
    return mem._inner if isinstance(mem, AsyncGraphMem) else mem
