"""Choosing how many threads to use by trying them.

Threads that meet every few microseconds win on an idle machine and lose on a busy one. Results never depend on
their number, so it may change between any two steps.
"""

from nn.compiler.target import pieces_of

SPENT_ON_TRIALS = 0.015  # of the time: the worse a count did, the longer until it is tried again
GREATEST_RISE = 1.25  # of a count's time, from one call: a hiccup should not unseat the best


class ThreadCount:
    def __init__(self, parts: int) -> None:
        """Only counts that divide the parts nearly evenly are worth trying: with 12 parts, 12, 6, 4, 3, 2 and 1."""
        self._counts = sorted({pieces_of(parts, each) for each in range(1, parts + 1)})
        self._seconds = {parts: 0.0}  # for one step, when last tried
        self._calls_since = dict.fromkeys(self._counts, 0)

    def choose(self, steps: int) -> tuple[int, int]:
        """The threads for the next call, and how many of these steps it should take. A trial takes half."""
        best = min(self._seconds, key=self._seconds.__getitem__)
        if not self._seconds[best]:
            return best, pieces_of(steps, 2) if len(self._counts) > 1 else steps
        place = self._counts.index(best)
        for threads in self._counts[max(0, place - 1) : place + 2]:
            loss = (self._seconds.get(threads, 0) - self._seconds[best]) / 2
            if threads != best and loss < SPENT_ON_TRIALS * (self._calls_since[threads] - 2) * self._seconds[best]:
                return threads, pieces_of(steps, 2)
        return best, steps

    def note(self, threads: int, seconds_a_step: float) -> None:
        self._seconds[threads] = min(seconds_a_step, GREATEST_RISE * (self._seconds.get(threads) or seconds_a_step))
        self._calls_since = {each: 0 if each == threads else calls + 1 for each, calls in self._calls_since.items()}
