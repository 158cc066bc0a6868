"""The machine's capabilities and the summary of this process, as plain data."""

from typing import TypedDict

from . import _xd


class Tier(TypedDict):
    usable: bool
    reason: str  # why not; else empty


class Device(Tier):
    software: bool
    index: int
    count: int
    name: str
    driver: str


class Capabilities(TypedDict):
    isa: str
    threads: int
    threads_source: str
    devices: dict[str, Device]
    tiers: dict[str, Tier]


class Shape(TypedDict):
    """A row of the summary. The figures that may be None are counted only under XD_GEMM_PRINT=0."""

    problem: dict[str, str]  # the pairs of the trace, such as "mnk": "4x4x4"
    tier: str
    compile_ms: float
    calls: int | None
    flops: float | None
    time_ms: float | None
    saved_ms: float | None


def capabilities() -> Capabilities:
    """Tell which devices and tiers work here. The first call tries them all, which may take seconds."""
    return _xd.capabilities()


def summary() -> list[Shape]:
    """List the shapes in xd's registry, with those that took the most time first."""
    rows = _xd.summary()
    for row in rows:
        row["problem"] = dict(pair.partition("=")[::2] for pair in row["problem"].split())
    return rows
