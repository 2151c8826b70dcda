"""Each change to a job record, as one Lua script that Redis runs atomically on its own clock.

Keys: job:ID is the record; jobs:OWNER lists a caller's jobs; waiting:QUEUE, leases and expiry are
sorted sets of ids. All scripts but CREATE run when Redis is full, so it still finishes old jobs.
"""

PREFIX = "fiedler:"

_SHARED = f"""
local prefix = '{PREFIX}'
local id = ARGV[1]
local key = prefix .. 'job:' .. id
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
local function get(name)
  local value = redis.call('HGET', key, name)
  return value and cjson.decode(value)
end
local function set(name, value)
  local text = type(value) == 'number' and string.format('%.16g', value) or cjson.encode(value)
  redis.call('HSET', key, name, text)
end
local function waiting() return prefix .. 'waiting:' .. get('queue') end
local function holds(token) return get('status') == 'running' and get('token') == token end
local function unlist()
  redis.call('ZREM', waiting(), id)
  redis.call('ZREM', prefix .. 'leases', id)
end
local function close(status)
  set('status', status); set('stage', status); set('finished_at', now)
  unlist()
end
"""


def _script(body: str, flags: str = "allow-oom") -> str:
    return f"#!lua flags={flags}\n{_SHARED}{body}"


# id, lifetime, fields...
CREATE = _script(
    """
redis.call('HSET', key, unpack(ARGV, 3))
set('created_at', now); set('expires_at', now + ARGV[2])
redis.call('ZADD', waiting(), now, id)
redis.call('ZADD', prefix .. 'expiry', now + ARGV[2], id)
if get('listed') then
  local owner = get('owner')
  local place = redis.call('INCR', prefix .. 'count:' .. owner)
  redis.call('ZADD', prefix .. 'jobs:' .. owner, place, id)
end
return redis.call('HGETALL', key)
""",
    flags="",
)

# id, token, lease. Only a queued job can be claimed, so a repeated message is harmless.
CLAIM = _script("""
if get('status') ~= 'queued' then return false end
set('status', 'running'); set('token', ARGV[2]); set('attempt', get('attempt') + 1)
set('started_at', now)
redis.call('ZREM', waiting(), id)
redis.call('ZADD', prefix .. 'leases', now + ARGV[3], id)
return redis.call('HGETALL', key)
""")

# id, token, fields...
UPDATE = _script("""
if not holds(ARGV[2]) then return false end
redis.call('HSET', key, unpack(ARGV, 3))
return true
""")

# id, token, lease. Answers how many seconds the attempt has run.
RENEW = _script("""
if not holds(ARGV[2]) then return false end
redis.call('ZADD', prefix .. 'leases', now + ARGV[3], id)
return tostring(now - get('started_at'))
""")

# id, token, status, fields... Repeating it after a lost reply gives the same answer.
FINISH = _script("""
if not holds(ARGV[2]) then return get('token') == ARGV[2] and get('status') == ARGV[3] end
redis.call('HSET', key, unpack(ARGV, 4))
close(ARGV[3])
return true
""")

# id, most attempts, error. Takes a job back from a worker that has stopped renewing its lease.
RECOVER = _script("""
local lease = redis.call('ZSCORE', prefix .. 'leases', id)
if not lease or tonumber(lease) > now then return false end
if get('attempt') >= tonumber(ARGV[2]) then
  redis.call('HSET', key, 'error', ARGV[3])
  close('failed')
else
  set('status', 'queued'); set('stage', 'queued'); set('progress', 0)
  unlist()
  redis.call('ZADD', waiting(), get('created_at'), id)
end
return true
""")

# id
CANCEL = _script("""
local status = get('status')
if status == 'queued' or status == 'running' then close('cancelled') end
return redis.call('HGETALL', key)
""")

# id
DELETE = _script("""
if not get('status') then return false end
unlist()
redis.call('ZREM', prefix .. 'expiry', id)
redis.call('ZREM', prefix .. 'jobs:' .. get('owner'), id)
return redis.call('DEL', key)
""")
