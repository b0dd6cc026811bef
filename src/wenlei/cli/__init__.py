"""The wenlei command, a file a subcommand."""
