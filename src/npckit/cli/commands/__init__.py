"""A module for each command. Importing one adds it to the application."""
