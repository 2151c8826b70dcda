"""Each change to a job record, as one Lua script that Redis runs atomically on its own clock.

| Key, after the prefix | Holds |
| job:ID                | the record, a hash of JSON values |
| ended:ID              | for a moment, a stream that wakes those who wait for the job |
| jobs:OWNER            | a caller's jobs, by serial number (count:OWNER) |
| backlog:OWNER         | those of them that are queued |
| once:OWNER:DIGEST     | the job that an Idempotency-Key made |
| waiting:QUEUE         | the queued jobs, by age |
| usage:QUEUE           | the owners of those jobs, by the seconds of work that each has had |
| attempts              | the id of the job that each running attempt's token holds |
| running:HOST          | the jobs that share a host's cores |
| leases, expiry        | ids, by when their lease and their life end |
| PENDING_CLEANUP       | ids that may have stray files, by when to look |
| workers:QUEUE         | workers, by when they count as gone |
| metrics               | counters |

Only the scripts that admit a job are refused when Redis is full, so it still finishes old ones.
Every script takes a job's id and then the length of a lease.
"""

PREFIX = "fiedler:"
# The key as format 1 spells it.
PENDING_CLEANUP = "litter"
# The upper bounds, in seconds, of the histograms of waiting and running.
BUCKETS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000)

_SHARED = f"""
local prefix, buckets = '{PREFIX}', {{{", ".join(map(str, BUCKETS))}}}
local cleanup = '{PENDING_CLEANUP}'
local id, lease = ARGV[1], ARGV[2]
local key = prefix .. 'job:' .. id
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
local function call(command, name, ...) return redis.call(command, prefix .. name, ...) end
local function record() return redis.call('HGETALL', key) end
local function get(name)
  local value = redis.call('HGET', key, name)
  value = value and cjson.decode(value)
  return value ~= cjson.null and value
end
local function set(name, value)
  local text = type(value) == 'number' and string.format('%.16g', value) or cjson.encode(value)
  redis.call('HSET', key, name, text)
end
local function due(name)
  local time = call('ZSCORE', name, id)
  return time and tonumber(time) <= now
end
local function holds(token) return get('status') == 'running' and get('token') == token end
local function count(name, label, amount)
  call('HINCRBYFLOAT', 'metrics', name .. ':' .. get('queue') .. ':' .. label, amount or 1)
end
local function observe(name, since)
  local seconds, bound = math.max(now - get(since), 0), '+Inf'
  for at = #buckets, 1, -1 do if seconds <= buckets[at] then bound = buckets[at] end end
  count(name, bound); count(name, 'sum', string.format('%.6f', seconds))
end
-- Of the owners with a job waiting, the one that has had the least of the queue, and how much.
-- The others are forgotten, so that neither credit nor debt outlasts a wait.
local function least_served(queue)
  local usage, least = 'usage:' .. queue, nil
  for _, owner in ipairs(call('ZRANGE', usage, 0, -1)) do
    local waiting, backlog = prefix .. 'waiting:' .. queue, prefix .. 'backlog:' .. owner
    if redis.call('ZINTERCARD', 2, waiting, backlog, 'LIMIT', 1) == 0 then
      call('ZREM', usage, owner)
    else
      least = least or owner
    end
  end
  return least, least and call('ZSCORE', usage, least) or 0
end
-- A newcomer starts just behind the least served, whom a stream of newcomers would else starve.
local function join()
  local _, seconds = least_served(get('queue'))
  call('ZADD', 'usage:' .. get('queue'), 'NX', seconds + 0.001, get('owner'))
end
-- Adds to the owner's usage the time since the job's lease was last set.
local function charge()
  local ends = call('ZSCORE', 'leases', id)
  if not ends then return end
  local seconds = math.max(now + lease - ends, 0)
  call('ZADD', 'usage:' .. get('queue'), 'XX', 'INCR', seconds, get('owner'))
end
local function enqueue()
  join()
  call('ZADD', 'waiting:' .. get('queue'), get('created_at'), id)
  call('SADD', 'backlog:' .. get('owner'), id)
end
local function unindex()
  charge()
  call('ZREM', 'waiting:' .. get('queue'), id)
  call('SREM', 'backlog:' .. get('owner'), id)
  call('ZREM', 'leases', id)
  if get('token') then call('HDEL', 'attempts', get('token')) end
  if get('host') then call('SREM', 'running:' .. get('host'), id) end
end
-- An attempt that was cut short has a lease's time to stop writing.
local function schedule_cleanup() call('ZADD', cleanup, now + lease, id) end
local function close(status)
  if get('status') == 'running' then observe('run', 'started_at') end
  if status ~= 'succeeded' then schedule_cleanup() end
  set('status', status); set('stage', status); set('finished_at', now)
  unindex(); count('finished', status)
  call('XADD', 'ended:' .. id, '*', 'status', status); call('EXPIRE', 'ended:' .. id, lease)
end
local function requeue(queue, reason)
  unindex(); schedule_cleanup(); count('retries', reason)
  set('status', 'queued'); set('stage', 'queued'); set('progress', 0); set('queue', queue)
  enqueue()
end
"""


def _script(body: str, flags: str = "allow-oom") -> str:
    return f"#!lua flags={flags}\n{_SHARED}{body}"


# seconds. Comes before a job's first file, so that no crash can leave a file unaccounted for.
RESERVE = _script("return call('ZADD', cleanup, now + ARGV[3], id)", flags="")

# owner, idempotency digest or '', queue quota, lifetime, fields...
# Returns the outcome, and the record of the new job or of the key's earlier one.
CREATE = _script(
    """
local owner, once = ARGV[3], ARGV[4] ~= '' and 'once:' .. ARGV[3] .. ':' .. ARGV[4]
local earlier = once and call('GET', once)
if earlier then return {'repeated', call('HGETALL', 'job:' .. earlier)} end
if call('SCARD', 'backlog:' .. owner) >= tonumber(ARGV[5]) then return {'full', {}} end
if due(cleanup) or call('ZREM', cleanup, id) == 0 then return {'late', {}} end
redis.call('HSET', key, unpack(ARGV, 7))
set('created_at', now); set('expires_at', now + ARGV[6])
enqueue()
call('ZADD', 'expiry', now + ARGV[6], id)
if get('listed') then call('ZADD', 'jobs:' .. owner, call('INCR', 'count:' .. owner), id) end
if once then call('SET', once, id, 'EX', ARGV[6]) end
return {'created', record()}
""",
    flags="",
)

# token, host, queue. The id is empty: this takes the oldest job of the least served owner.
# Repeating it after a lost reply gives the same job.
CLAIM = _script("""
local function choose(job) id, key = job, prefix .. 'job:' .. job end
local queue, waiting = ARGV[5], 'waiting:' .. ARGV[5]
-- A record that Redis has evicted must not block the queue.
local function is_lost() return not get('status') and call('ZREM', waiting, id) end
choose(call('HGET', 'attempts', ARGV[3]) or '')
if holds(ARGV[3]) then return record() end
local oldest = call('ZRANGE', waiting, 0, 0)[1]
if not oldest then return false end
choose(oldest)
if is_lost() then return false end
-- Its owner is known already, unless a version that kept no usage queued it.
join()
local owner = least_served(queue)
if owner ~= get('owner') then
  choose(redis.call('ZINTER', 2, prefix .. waiting, prefix .. 'backlog:' .. owner)[1])
  if is_lost() then return false end
end
unindex()
if not get('started_at') then observe('wait', 'created_at') end
set('status', 'running'); set('stage', 'reading'); set('started_at', now)
set('token', ARGV[3]); set('host', ARGV[4]); set('attempt', get('attempt') + 1)
call('ZADD', 'leases', now + lease, id)
call('HSET', 'attempts', ARGV[3], id)
call('SADD', 'running:' .. ARGV[4], id)
return record()
""")

# token, fields...
UPDATE = _script("""
if not holds(ARGV[3]) then return false end
redis.call('HSET', key, unpack(ARGV, 4))
return true
""")

# token. Returns how many seconds the attempt has run. Every reader waits for a write's sync, so a
# lease that is nearly new is left as it is.
RENEW = _script("""
if not holds(ARGV[3]) then schedule_cleanup(); return false end
if call('ZSCORE', 'leases', id) - now < 0.9 * lease then
  charge(); call('ZADD', 'leases', now + lease, id)
end
return tostring(now - get('started_at'))
""")

# token, status, fields... Repeating it after a lost reply gives the same answer.
FINISH = _script("""
if holds(ARGV[3]) then
  redis.call('HSET', key, unpack(ARGV, 5))
  close(ARGV[4])
end
if get('token') == ARGV[3] and get('status') == ARGV[4] then return true end
schedule_cleanup()
return false
""")

# token, or '' for whichever attempt has let its lease run out; attempt limit; error.
RECOVER = _script("""
if not (holds(ARGV[3]) or ARGV[3] == '' and due('leases')) then return false end
if get('attempt') < tonumber(ARGV[4]) then
  requeue(get('queue'), 'worker_lost')
else
  redis.call('HSET', key, 'error', ARGV[5])
  close('failed')
end
return record()
""")

# token, queue, reason.
RELEASE = _script("""
if not holds(ARGV[3]) then return false end
set('attempt', get('attempt') - 1)
requeue(ARGV[4], ARGV[5])
return record()
""")

CANCEL = _script("""
local status = get('status')
if status == 'queued' or status == 'running' then close('cancelled') end
return record()
""")

# The id stays due in expiry until the janitor has seen its files gone. That tells a deleted job
# from one whose record is lost.
DELETE = _script("""
if not get('status') then return false end
call('ZADD', 'expiry', now, id)
if not get('finished_at') then close('cancelled') end
schedule_cleanup()
call('ZREM', 'jobs:' .. get('owner'), id)
local once = get('idempotency') and 'once:' .. get('owner') .. ':' .. get('idempotency')
if once and call('GET', once) == id then call('DEL', once) end
return redis.call('DEL', key)
""")

# time. For files that have no record.
EXPIRE = _script("""
if not get('status') then call('ZADD', 'expiry', 'NX', ARGV[3], id) end
""")

# schedule; 1 if the janitor's work is done, or 0 to come back later. A mark made meanwhile stands.
FINISH_VISIT = _script("""
if not due(ARGV[3]) then return false end
if ARGV[4] == '1' then call('ZREM', ARGV[3], id) else call('ZADD', ARGV[3], now + lease, id) end
""")

# queue, milliseconds between reconciliations. The id is a worker's name.
# Returns whether it is this worker's turn to reconcile the queue.
HEARTBEAT = _script("""
call('ZREMRANGEBYSCORE', 'workers:' .. ARGV[3], 0, now)
call('ZADD', 'workers:' .. ARGV[3], now + lease, id)
return call('SET', 'turn:' .. ARGV[3], id, 'NX', 'PX', ARGV[4])
""")
