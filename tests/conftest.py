import os


def pytest_configure(config):
    """Keep compiled kernels in the checkout, shared by all workers and away from the user's own cache."""
    os.environ["KKT_CACHE_DIR"] = str(config.rootpath / ".pytest_cache" / "kernels")
