"""A client for the tide service."""

import time
from collections.abc import Callable
from dataclasses import dataclass

ATTEMPTS = 5


class Throttled(Exception):
    """The service kept asking us to slow down."""


@dataclass
class Reply:
    status: int
    headers: dict[str, str]


class Client:
    def __init__(self, transport: Callable[[str], Reply]) -> None:
        self.transport = transport

    def send(self, path: str) -> Reply:
        for _ in range(ATTEMPTS):
            reply = self.transport(path)
            if reply.status != 429:
                return reply
            time.sleep(float(reply.headers.get("Retry-After", 1)))
        raise Throttled(path)

    def tides(self, port: str) -> Reply:
        return self.send(f"/ports/{port}/tides")
