"""Choosing how many threads to use by trying them.

Threads that meet every few microseconds win on an idle machine and lose on a busy one. Results never depend on
their number, so it may change between any two batches.
"""

SPENT_ON_TRIALS = 0.015  # of the time: the worse a choice was, the longer until it is tried again


class Pace:
    def __init__(self, most: int) -> None:
        self._seconds = dict.fromkeys([most, max(1, most // 2), 1], 0.0)  # for one step, when last tried
        self._calls_since = dict.fromkeys(self._seconds, 0)

    def choose(self, steps: int) -> tuple[int, int]:
        """The threads for the next call, and how many of these steps it should take. A trial takes half."""
        best = min(self._seconds, key=self._seconds.__getitem__)
        for threads, seconds in self._seconds.items():
            loss = (seconds - self._seconds[best]) / 2
            if threads != best and loss < SPENT_ON_TRIALS * (self._calls_since[threads] - 2) * self._seconds[best]:
                return threads, -(-steps // 2)
        untried = not self._seconds[best] and len(self._seconds) > 1
        return best, -(-steps // 2) if untried else steps

    def note(self, threads: int, seconds_a_step: float) -> None:
        before = self._seconds[threads] or seconds_a_step
        self._seconds[threads] = min(seconds_a_step, 1.25 * before)  # one hiccup should not unseat the best
        self._calls_since = {each: 0 if each == threads else calls + 1 for each, calls in self._calls_since.items()}
