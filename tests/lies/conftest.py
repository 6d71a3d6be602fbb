from tests.lies.honest import exact, fast, proved

__all__ = ["exact", "fast", "proved"]
