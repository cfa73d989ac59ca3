"""Plain functions on arrays. They know no path, settings object or workflow."""
