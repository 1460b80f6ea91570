import pytest

import tammar

SETTINGS = {
    "default": {},
    "cramped": {"threads": 1, "batch_rows": 3, "queue_bytes": 1},
    "shuffled": {"threads": 3, "batch_rows": 7, "_collide_hashes": True, "_schedule_seed": 1},
}


@pytest.fixture
def ctx():
    return tammar.Context()


@pytest.fixture(params=SETTINGS)
def each_ctx(request):
    """Repeats a test under settings that must not change its result."""
    context = tammar.Context()
    for key, value in SETTINGS[request.param].items():
        context.set_config(key, value)
    return context
