from tests.core.conftest import kimi

__all__ = ["kimi"]
