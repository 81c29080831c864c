"""What passes between the loop and its host. A state machine carries only these."""

from msgspec import Struct


class Task(Struct, frozen=True):
    """A run, or with `slice` one iteration of its fan-out."""

    run: str
    epoch: int
    fan: int = 0
    slice: int | None = None


class Done(Struct, tag_field="next", tag="done"):
    pass


class Continue(Struct, tag_field="next", tag="continue"):
    pass


class FanOut(Struct, tag_field="next", tag="fan_out"):
    tasks: list[Task]


Next = Done | Continue | FanOut
