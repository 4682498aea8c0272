"""The one reader of users' tables, and the ways to view what it has read."""
