"""The areas of speed.py. Each `measure` takes a project and yields figures."""
