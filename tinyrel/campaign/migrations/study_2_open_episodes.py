"""The episode that each participant is in. Their answers to earlier ones are final."""

SQL = """
CREATE TABLE open_episodes (
    person INTEGER PRIMARY KEY REFERENCES people,  -- no row means the first episode
    episode INTEGER NOT NULL REFERENCES episodes
);
-- Format 1 showed an episode's examples as soon as the episode before it was answered.
INSERT INTO open_episodes
    SELECT person, coalesce(
        (SELECT min(episode) FROM questions WHERE NOT EXISTS (
            SELECT 1 FROM answers WHERE person = started.person AND question = questions.id)),
        (SELECT max(id) FROM episodes))
    FROM (SELECT DISTINCT person FROM answers) AS started;
"""
