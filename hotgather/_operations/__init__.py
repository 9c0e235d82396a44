"""One module for each operation. It has the operation's steps once, for every back end: read, plan, check and run."""
