from tests.daily.runs import distributed, killed, plain, resumed, root, shards

__all__ = ["distributed", "killed", "plain", "resumed", "root", "shards"]
