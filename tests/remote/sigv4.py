"""AWS Signature Version 4 for S3, to upload to MinIO and to check what the mock server receives."""

import hashlib
import hmac
from collections.abc import Mapping


def authorization(method: str, path: str, headers: Mapping[str, str], key_id: str, secret: str, region: str) -> str:
    """The Authorization header that signs all of `headers`, named in lower case, for an encoded path with no query."""
    names = sorted(headers)
    lines = [method, path, "", *(f"{name}:{headers[name]}" for name in names), "", ";".join(names)]
    digest = hashlib.sha256("\n".join([*lines, headers["x-amz-content-sha256"]]).encode()).hexdigest()
    date = headers["x-amz-date"]
    scope = [date[:8], region, "s3", "aws4_request"]
    key = f"AWS4{secret}".encode()
    for text in *scope, f"AWS4-HMAC-SHA256\n{date}\n{'/'.join(scope)}\n{digest}":
        key = hmac.digest(key, text.encode(), "sha256")
    credential = "/".join([key_id, *scope])
    return f"AWS4-HMAC-SHA256 Credential={credential}, SignedHeaders={';'.join(names)}, Signature={key.hex()}"
