"""Bayesian ROC analysis on Stan."""

import lazy_loader

# Each name in __init__.pyi is imported when it is first used, which keeps start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

__version__ = "0.4.0"
