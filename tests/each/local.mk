# Task lists.
