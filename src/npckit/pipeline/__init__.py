"""The public verbs, recipes and the stages of a build."""
