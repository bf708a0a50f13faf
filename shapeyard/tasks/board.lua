-- Every change to the board, each one atomic. All times are on Redis's clock.
--
-- WORKERS           hash: worker -> its last heartbeat, as JSON. Shared by all groups.
-- GROUP:slots       how many units the group's live workers can run at once
-- GROUP:jobs        sorted set: job -> the number of its unfinished units
-- GROUP:leases      sorted set: unit -> when its lease ends
-- GROUP:holders     hash: unit -> who runs it. A lease with no holder is a message on its way.
-- GROUP:JOB:left    sorted set: unfinished unit -> its stage's rank, whose whole part is the phase
-- GROUP:JOB:counts  hash: claims and failures of each unit
-- GROUP:JOB:recent  list: when the latest units finished
--
-- A unit is named JOB/STAGE/NUMBER.

local workers = KEYS[1]
local group, lease, operation = ARGV[1], tonumber(ARGV[2]), ARGV[3]
local given = cjson.decode(ARGV[4])
local jobs, leases, holders = group .. ':jobs', group .. ':leases', group .. ':holders'
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6

local function key(job, name) return group .. ':' .. job .. ':' .. name end
local function job_of(unit) return string.match(unit, '^[^/]+') end

-- Units may run if their rank is below this.
local function next_phase(job)
  return math.floor(redis.call('ZRANGE', key(job, 'left'), 0, 0, 'WITHSCORES')[2]) + 1
end

local function hold(unit, holder)
  redis.call('ZADD', leases, now + lease, unit)
  redis.call('HSET', holders, unit, holder)
end

local function release(unit)
  redis.call('ZREM', leases, unit)
  redis.call('HDEL', holders, unit)
end

local function held_by_another(unit, holder)
  local current = redis.call('HGET', holders, unit)
  return current and current ~= holder and tonumber(redis.call('ZSCORE', leases, unit)) > now
end

local function recount(job)
  local left = redis.call('ZCARD', key(job, 'left'))
  redis.call('ZADD', jobs, left, job)
  return left
end

local operations = {}

function operations.register()
  if redis.call('ZSCORE', jobs, given.job) then return end
  for _, entry in ipairs(given.units) do
    redis.call('ZADD', key(given.job, 'left'), entry[1], entry[2])
  end
  recount(given.job)
end

function operations.forget()
  for _, unit in ipairs(redis.call('ZRANGE', leases, 0, -1)) do
    if job_of(unit) == given.job then release(unit) end
  end
  redis.call('DEL', key(given.job, 'left'), key(given.job, 'counts'), key(given.job, 'recent'))
  redis.call('ZREM', jobs, given.job)
end

-- Lease one unit for each free slot, from the jobs with the fewest units left. The queue therefore
-- holds no backlog that a small job would have to wait behind.
function operations.offer()
  for _, unit in ipairs(redis.call('ZRANGEBYSCORE', leases, '-inf', now)) do release(unit) end
  local slots = tonumber(redis.call('GET', group .. ':slots') or 0)
  local free = slots - redis.call('ZCARD', leases)
  local offered = {}
  for _, job in ipairs(redis.call('ZRANGE', jobs, 0, -1)) do
    if #offered >= free then break end
    local left, below = key(job, 'left'), '(' .. next_phase(job)
    for _, unit in ipairs(redis.call('ZRANGEBYSCORE', left, 0, below, 'LIMIT', 0, slots)) do
      if #offered < free and redis.call('ZADD', leases, 'NX', now + lease, unit) == 1 then
        offered[#offered + 1] = unit
      end
    end
  end
  return offered
end

-- Which attempt this is, or 0 if the unit is not to be run now.
function operations.claim()
  local unit, job = given.unit, job_of(given.unit)
  if held_by_another(unit, given.holder) then return 0 end
  local rank = redis.call('ZSCORE', key(job, 'left'), unit)
  if not rank or tonumber(rank) >= next_phase(job) then
    release(unit)
    return 0
  end
  hold(unit, given.holder)
  return redis.call('HINCRBY', key(job, 'counts'), 'claims ' .. unit, 1)
end

-- Also takes the lease back after an outage, if nobody else has started on the unit.
function operations.renew()
  local unit = given.unit
  local unfinished = redis.call('ZSCORE', key(job_of(unit), 'left'), unit)
  if unfinished and not held_by_another(unit, given.holder) then hold(unit, given.holder) end
end

-- 1 if this was the job's last unit.
function operations.finish()
  local unit, job = given.unit, job_of(given.unit)
  release(unit)
  if redis.call('ZREM', key(job, 'left'), unit) == 0 then return 0 end
  redis.call('LPUSH', key(job, 'recent'), now)
  redis.call('LTRIM', key(job, 'recent'), 0, 199)
  if recount(job) > 0 then return 0 end
  given.job = job
  operations.forget()
  return 1
end

-- How often the blamed unit has failed, or 0 if this report does not count.
function operations.fail()
  local unit, job = given.unit, job_of(given.unit)
  if held_by_another(unit, given.holder) then return 0 end
  release(unit)
  if not redis.call('ZSCORE', key(job, 'left'), unit) then return 0 end
  if given.blamed ~= unit then
    if redis.call('ZADD', key(job, 'left'), 'NX', given.rank, given.blamed) == 0 then return 0 end
    recount(job)
  end
  return redis.call('HINCRBY', key(job, 'counts'), 'failures ' .. given.blamed, 1)
end

-- Note a worker's heartbeat, or its leaving. 1 if Redis did not know the worker.
function operations.beat()
  local new, slots = 0, 0
  if given.worker then
    local beat = {worker = given.worker, group = group, slots = given.slots, ends = now + lease}
    new = redis.call('HSET', workers, given.id, cjson.encode(beat))
  else
    redis.call('HDEL', workers, given.id)
  end
  local all = redis.call('HGETALL', workers)
  for i = 1, #all, 2 do
    local beat = cjson.decode(all[i + 1])
    if beat.ends <= now then
      redis.call('HDEL', workers, all[i])
    elseif beat.group == group then
      slots = slots + beat.slots
    end
  end
  redis.call('SET', group .. ':slots', slots, 'PX', math.ceil(lease * 1000))
  return new
end

return operations[operation]()
