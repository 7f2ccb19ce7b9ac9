"""From a model's name to validated replies."""

from tablereason.models.caller import Caller, Meter
from tablereason.models.endpoint import Endpoint
from tablereason.models.names import DEFAULT_MODEL, connect
from tablereason.models.replies import Reply, brief

__all__ = ["DEFAULT_MODEL", "Caller", "Endpoint", "Meter", "Reply", "brief", "connect"]
