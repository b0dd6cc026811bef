"""`python -m wenlei`, for where the command is not on the PATH."""

from wenlei.cli.app import main

if __name__ == "__main__":
    main()
