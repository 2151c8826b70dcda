"""An S3 client that gives a quick error when the store is down or frozen."""

import asyncio
from typing import Any

from fsspec.asyn import sync_wrapper
from s3fs import S3FileSystem

# For one request with its retry. None carries more than a block.
REQUEST_SECONDS = 15
PATIENCE = {"connect_timeout": 2, "read_timeout": 10, "retries": {"total_max_attempts": 1}}


class Bucket(S3FileSystem):
    # Left alone, botocore and s3fs would each retry, for minutes in all.
    retries = 2

    def __init__(self, **options: Any) -> None:
        super().__init__(config_kwargs=PATIENCE, **options)

    async def _call_s3(self, *request: Any, **members: Any) -> Any:
        """The read timeout starts once a body is sent, and a frozen store never takes the body."""
        return await asyncio.wait_for(super()._call_s3(*request, **members), REQUEST_SECONDS)

    call_s3 = sync_wrapper(_call_s3)
