"""Training by episodes: MICK's algorithm, for one model or for many at once."""
