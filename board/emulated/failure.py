"""How a scenario fails."""


class Failure(Exception):
    """The board did not do what a scenario expects."""


def expect(condition: bool, otherwise: str) -> None:
    if not condition:
        raise Failure(otherwise)
