"""How long work reports on itself."""

from typing import Protocol


class Progress(Protocol):
    """A function that long work calls as it goes. Every `progress=` argument takes one.

    Examples:
        >>> def show(stage, done, total):
        ...     print(f"{stage}: {done} of {total}")
        >>> drive = gazewise.simulate_drive(minutes=1)
        >>> labels = {"time_s": drive.log.time_s, "zone": drive.labels}
        >>> comparison = gazewise.compare_methods([drive.log], [labels], ["fixed"], progress=show)
        Comparing: 1 of 1
    """

    def __call__(self, stage: str, done: int, total: int | None, /) -> None:
        """Hear how far the work has come.

        Args:
            stage: What is being done, in a few words. Each stage counts from zero.
            done: The steps done so far, such as logs or frames.
            total: The steps in all, or None where that is not known.
        """


def silent(stage: str, done: int, total: int | None) -> None:
    pass
