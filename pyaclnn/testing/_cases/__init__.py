"""Case files: calls of operators as JSON Lines, their goldens on disk, and their runs on another toolkit."""
