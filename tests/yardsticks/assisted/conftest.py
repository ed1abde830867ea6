from tests.session.conftest import kimi

__all__ = ["kimi"]
