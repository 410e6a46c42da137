"""`python -m feedline`: the `feedline` command."""

if __name__ == "__main__":
    from feedline._cli.main import run

    run()
