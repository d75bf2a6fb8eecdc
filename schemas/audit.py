"""The result of listening to a random sample of the accepted segments."""

from msgspec import Struct


class Audit(Struct, frozen=True):
    date: str  # on which the sample was first drawn
    population: int  # accepted segments then
    waiting: int
    checked: int
    wrong: int
    rate: float  # percentages
    low: float
    high: float

    @property
    def sentence(self) -> str:
        return (
            f"A person listened to {self.checked:,} segment{'s' * (self.checked != 1)} drawn at random from the "
            f"{self.population:,} that were accepted on {self.date}, and found {self.wrong:,} wrong: "
            f"{self.rate:.1f}% (95% Wilson interval {self.low:.1f} to {self.high:.1f}%)."
        )
