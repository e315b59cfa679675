# Module files and recipes.
