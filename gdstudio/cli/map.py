def map_command(arguments: list[str]) -> None:
    raise NotImplementedError
