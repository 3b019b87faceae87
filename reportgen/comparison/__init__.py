"""The leaderboard, the verdict, and the notes that tasks share."""
