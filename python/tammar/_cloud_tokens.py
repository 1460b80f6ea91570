"""A program that prints an access token for "gcs" or "azure". src/io/cloud/tokens.h runs it.

It imports nothing of Tammar's, so that it starts quickly.
"""

import sys
import time


def command() -> list[str]:
    """Returns the command line of this program, to which the engine adds the cloud's name."""
    # Without -P, the modules beside this one could hide those of the libraries.
    return [sys.executable, "-P", __file__]


def _google_token() -> tuple[float, str]:
    from datetime import UTC

    import google.auth
    from google.auth.transport.requests import Request

    scope = "https://www.googleapis.com/auth/devstorage.read_write"
    credentials, _ = google.auth.default(default_scopes=[scope])
    credentials.refresh(Request())
    if credentials.expiry is None:
        return time.time() + 3600, credentials.token
    return credentials.expiry.replace(tzinfo=UTC).timestamp(), credentials.token


def _azure_token() -> tuple[float, str]:
    from azure.identity import DefaultAzureCredential

    token = DefaultAzureCredential().get_token("https://storage.azure.com/.default")
    return token.expires_on, token.token


def _answer(cloud: str) -> str:
    """Returns the token's expiry and the token, or 0 and the reason why there is none."""
    package, find = {
        "gcs": ("google-auth", _google_token),
        "azure": ("azure-identity", _azure_token),
    }[cloud]
    try:
        expiry, token = find()
    except ImportError:
        return f"0 finding them needs {package}: pip install 'tammar[{cloud}]'"
    except Exception as error:
        # Its text may quote what was sent to the identity's server.
        return f"0 {package} raised {type(error).__name__}"
    return f"{int(expiry)} {token}"


if __name__ == "__main__":
    print(_answer(sys.argv[1]), flush=True)
