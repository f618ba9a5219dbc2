def split() -> None:
    pass
