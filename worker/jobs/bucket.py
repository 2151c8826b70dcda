"""An S3 client that gives a quick error when the store is down or frozen."""

import asyncio
from typing import Any

from aiobotocore.httpsession import AIOHTTPSession
from s3fs import S3FileSystem

# No request carries more than one block.
REQUEST_SECONDS = 15


class DeadlineSession(AIOHTTPSession):
    """The read timeout starts once a body is sent, and a frozen store never takes the body."""

    async def send(self, request: Any) -> Any:
        try:
            return await asyncio.wait_for(super().send(request), REQUEST_SECONDS)
        except TimeoutError:
            # A TimeoutError would be retried.
            raise OSError(f"The bucket gave no answer in {REQUEST_SECONDS} s.") from None


class BucketFileSystem(S3FileSystem):
    # By default botocore and s3fs each retry, for minutes in all. Only botocore retries a 5xx.
    retries = 2

    def __init__(self, **options: Any) -> None:
        config = {
            "http_session_cls": DeadlineSession,
            "connect_timeout": 2,
            "read_timeout": REQUEST_SECONDS,
            "retries": {"mode": "standard", "total_max_attempts": 3},
        }
        super().__init__(config_kwargs=config, **options)

    async def _call_s3(self, *arguments: Any, **options: Any) -> Any:
        """A stored file never changes, and If-Match would hide that it was deleted behind a 412."""
        options.pop("IfMatch", None)
        return await super()._call_s3(*arguments, **options)
