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
            f"A person listened to {self.checked:,} segments drawn at random from the {self.population:,} that were "
            f"accepted on {self.date}, and found {self.wrong:,} wrong: {self.rate:.1f}% (95% Wilson interval "
            f"{self.low:.1f} to {self.high:.1f}%)."
        )
