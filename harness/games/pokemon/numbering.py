"""Compact ways to write down the names that the games know by number."""


def numbered(rows: dict[int, str]) -> dict[int, str]:
    """Each row counts up from its key. A dash is a number that the games do not use."""
    return {
        number: name
        for first, row in rows.items()
        for number, name in enumerate(row.split(", "), first)
        if name != "-"
    }


def grouped(groups: dict[int, str], first: int) -> dict[tuple[int, int], str]:
    """Maps by group and number, which counts from `first`. "Cave*3" is three maps of that name."""
    places: dict[tuple[int, int], str] = {}
    for group, row in groups.items():
        runs = (entry.partition("*") for entry in row.split(", "))
        names = [name for name, _, count in runs for _ in range(int(count or 1))]
        places |= {(group, number): name for number, name in enumerate(names, first)}
    return places
