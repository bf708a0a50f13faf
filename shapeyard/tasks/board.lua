-- Every change to the board, each one atomic. All times are on Redis's clock.
--
-- WORKERS           hash: a worker's token -> its last heartbeat, as JSON. Shared by all groups.
-- QUEUES..TOKEN     list: Celery's messages on their way to that worker
-- GROUP:jobs        sorted set: job -> the number of its unfinished units
-- GROUP:leases      hash: unit -> "END TOKEN STATE", where the state is offered or running
-- GROUP:JOB:left    sorted set: unfinished unit -> its stage's rank, whose whole part is the phase
-- GROUP:JOB:counts  hash: the claims and failures of each unit, and the time of the finished ones
-- GROUP:JOB:recent  list: when the latest units finished
--
-- A unit is named JOB/STAGE/NUMBER.
--
-- Redis may evict any of these keys at any time, so no key relies on another. A job is on the board
-- only while both `jobs` and its `left` have it; workers put any other back from the store.

local workers = KEYS[1]
local queues, group, lease, operation = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]
local given = cjson.decode(ARGV[5])
local jobs, leases = group .. ':jobs', group .. ':leases'
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6

local function key(job, name) return group .. ':' .. job .. ':' .. name end
local function job_of(unit) return string.match(unit, '^[^/]+') end

local function is_on_board(job)
  return redis.call('ZSCORE', jobs, job) and redis.call('EXISTS', key(job, 'left')) == 1
end

local function jobs_on_board()
  local found = {}
  for _, job in ipairs(redis.call('ZRANGE', jobs, 0, -1)) do
    if is_on_board(job) then found[#found + 1] = job else redis.call('ZREM', jobs, job) end
  end
  return found
end

-- The units of a job on the board may run if their rank is below this.
local function next_phase(job)
  return math.floor(redis.call('ZRANGE', key(job, 'left'), 0, 0, 'WITHSCORES')[2]) + 1
end

local function recount(job)
  local left = redis.call('ZCARD', key(job, 'left'))
  redis.call('ZADD', jobs, left, job)
  return left
end

local function forget(job)
  redis.call('DEL', key(job, 'left'), key(job, 'counts'), key(job, 'recent'))
  redis.call('ZREM', jobs, job)
end

local function grant(unit, token, state)
  redis.call('HSET', leases, unit, string.format('%.3f %s %s', now + lease, token, state))
end

-- The lease that a stored value describes, or nil if it has run out.
local function live(value)
  local ends, token, state = string.match(value or '', '(%S+) (%S+) (%S+)')
  if ends and tonumber(ends) > now then return {token = token, running = state == 'running'} end
end

local function lease_of(unit) return live(redis.call('HGET', leases, unit)) end

local function live_leases()
  local found, count, all = {}, 0, redis.call('HGETALL', leases)
  for i = 1, #all, 2 do
    found[all[i]] = live(all[i + 1])
    if found[all[i]] then count = count + 1 else redis.call('HDEL', leases, all[i]) end
  end
  return found, count
end

local function runs_elsewhere(unit, token)
  local held = lease_of(unit)
  return held and held.running and held.token ~= token
end

local function release(unit, token)
  if not runs_elsewhere(unit, token) then redis.call('HDEL', leases, unit) end
end

local function drop_worker(token)
  redis.call('HDEL', workers, token)
  redis.call('DEL', queues .. token)
end

-- The heartbeats of this group's live workers, by token.
local function live_workers()
  local found, all = {}, redis.call('HGETALL', workers)
  for i = 1, #all, 2 do
    local beat = cjson.decode(all[i + 1])
    if beat.ends <= now then
      drop_worker(all[i])
    elseif beat.group == group then
      found[all[i]] = beat
    end
  end
  return found
end

local operations = {}

-- Use every command that the others need, so that a server that refuses one says so at once.
function operations.probe()
  local hash, set, list = given.key .. ':hash', given.key .. ':set', given.key .. ':list'
  local commands = {
    {'HSET', hash, 'a', 1}, {'HINCRBY', hash, 'a', 1}, {'HINCRBYFLOAT', hash, 'a', 1},
    {'HGET', hash, 'a'}, {'HGETALL', hash}, {'HDEL', hash, 'a'},
    {'ZADD', set, 0, 'a'}, {'ZSCORE', set, 'a'}, {'ZCARD', set}, {'ZCOUNT', set, 0, 1},
    {'ZRANGE', set, 0, 0}, {'ZRANGEBYSCORE', set, 0, 1}, {'ZREM', set, 'a'},
    {'LPUSH', list, 'a'}, {'LLEN', list}, {'LINDEX', list, 0}, {'LTRIM', list, 1, 0},
    {'EXISTS', hash}, {'DEL', hash, set, list},
  }
  for _, command in ipairs(commands) do redis.call(unpack(command)) end
end

function operations.jobs() return jobs_on_board() end

-- Add unfinished units to a job, and so put it on the board.
function operations.register()
  if not is_on_board(given.job) then forget(given.job) end
  for _, entry in ipairs(given.units) do
    redis.call('ZADD', key(given.job, 'left'), entry[1], entry[2])
  end
  if given.new then redis.call('HSET', key(given.job, 'counts'), 'new', 1) end
  recount(given.job)
end

function operations.forget() forget(given.job) end

function operations.clear()
  for _, job in ipairs(jobs_on_board()) do forget(job) end
  redis.call('DEL', leases)
end

-- Lease one unit for each free slot, from the jobs with the fewest units left, and give a list of
-- units and tokens. The queues therefore hold no backlog that a small job would wait behind.
function operations.offer()
  local held, held_count = live_leases()
  local beats, on_their_way, free, total = live_workers(), {}, {}, 0
  for _, each in pairs(held) do
    local beat = beats[each.token]
    if beat then beat.slots = beat.slots - 1 end
    if not each.running then on_their_way[each.token] = (on_their_way[each.token] or 0) + 1 end
  end
  for token, beat in pairs(beats) do
    if beat.slots > 0 then
      -- Messages that have outlived their leases show a worker that is not listening.
      local stale = redis.call('LLEN', queues .. token) - (on_their_way[token] or 0)
      beat.slots = beat.slots - math.max(stale, 0)
    end
    if beat.slots > 0 then free[token], total = beat, total + beat.slots end
  end

  local function freest(job)
    local best
    for token, beat in pairs(free) do
      if beat.slots > (best and free[best].slots or 0) and not beat.unseen[job] then best = token end
    end
    return best
  end

  local offered = {}
  for _, job in ipairs(total > 0 and jobs_on_board() or {}) do
    local left, below = key(job, 'left'), '(' .. next_phase(job)
    local due = redis.call('ZRANGEBYSCORE', left, 0, below, 'LIMIT', 0, held_count + total)
    for _, unit in ipairs(due) do
      if not held[unit] then
        local token = freest(job)
        if not token then break end
        grant(unit, token, 'offered')
        free[token].slots = free[token].slots - 1
        offered[#offered + 1] = {unit, token}
      end
    end
  end
  return offered
end

-- 0 if the unit is not to be run now, 1 if it is known never to have run, and 2 otherwise.
function operations.claim()
  local unit, job = given.unit, job_of(given.unit)
  if runs_elsewhere(unit, given.token) then return 0 end
  local rank = is_on_board(job) and redis.call('ZSCORE', key(job, 'left'), unit)
  if not rank or tonumber(rank) >= next_phase(job) then
    release(unit, given.token)
    return 0
  end
  grant(unit, given.token, 'running')
  local claims = redis.call('HINCRBY', key(job, 'counts'), 'claims ' .. unit, 1)
  return claims == 1 and redis.call('HGET', key(job, 'counts'), 'new') and 1 or 2
end

function operations.release() release(given.unit, given.token) end

-- How many units the job has left, or -1 if the board did not wait for this one.
function operations.finish()
  local unit, job = given.unit, job_of(given.unit)
  release(unit, given.token)
  if not is_on_board(job) or redis.call('ZREM', key(job, 'left'), unit) == 0 then return -1 end
  redis.call('HINCRBY', key(job, 'counts'), 'finished', 1)
  redis.call('HINCRBYFLOAT', key(job, 'counts'), 'seconds', given.seconds)
  redis.call('LPUSH', key(job, 'recent'), now)
  redis.call('LTRIM', key(job, 'recent'), 0, 199)
  local left = recount(job)
  if left == 0 then forget(job) end
  return left
end

-- 1 if the unit had been finished.
function operations.reopen()
  local job = job_of(given.unit)
  if not is_on_board(job) then return 0 end
  local added = redis.call('ZADD', key(job, 'left'), given.rank, given.unit)
  recount(job)
  return added
end

function operations.count_failure()
  local job = job_of(given.unit)
  if not is_on_board(job) then return 0 end
  return redis.call('HINCRBY', key(job, 'counts'), 'failures ' .. given.unit, 1)
end

-- Note a worker's heartbeat, and renew the leases of exactly the units that it has in hand. Give
-- 1 if Redis did not know the worker, and the jobs on the board.
function operations.beat()
  local token, slots, in_hand = given.token, given.slots, {}
  for _, unit in ipairs(given.units) do
    in_hand[unit] = true
    if runs_elsewhere(unit, token) then slots = slots - 1 else grant(unit, token, 'running') end
  end
  for unit, held in pairs((live_leases())) do
    if held.token == token and held.running and not in_hand[unit] then release(unit, token) end
  end
  local beat = {
    worker = given.worker, group = group, slots = slots, unseen = given.unseen, ends = now + lease,
  }
  return {redis.call('HSET', workers, token, cjson.encode(beat)), jobs_on_board()}
end

function operations.leave()
  drop_worker(given.token)
  for unit, held in pairs((live_leases())) do
    if held.token == given.token then release(unit, given.token) end
  end
end

-- How a job stands, as JSON, or nil if it is not on the board.
function operations.progress()
  local job = given.job
  if not is_on_board(job) then return nil end
  local left, counts, recent = key(job, 'left'), key(job, 'counts'), key(job, 'recent')
  local progress = {
    left = redis.call('ZCARD', left),
    due = redis.call('ZCOUNT', left, 0, '(' .. next_phase(job)),
    stage = string.match(redis.call('ZRANGE', left, 0, 0)[1], '/(.*)/'),
    running = 0,
  }
  for unit, held in pairs((live_leases())) do
    if held.running and job_of(unit) == job then progress.running = progress.running + 1 end
  end
  local finished = redis.call('HGET', counts, 'finished')
  if finished then progress.unit_seconds = redis.call('HGET', counts, 'seconds') / finished end
  local count = redis.call('LLEN', recent)
  if count > 1 then
    progress.rate = (count - 1) / math.max(now - redis.call('LINDEX', recent, -1), 1e-3)
  end
  return cjson.encode(progress)
end

-- The descriptions of the live workers of every group.
function operations.workers()
  local found, all = {}, redis.call('HGETALL', workers)
  for i = 1, #all, 2 do
    local beat = cjson.decode(all[i + 1])
    if beat.ends > now then found[#found + 1] = beat.worker end
  end
  local held = {}
  for unit, each in pairs((live_leases())) do
    if each.running then held[#held + 1] = {unit, each.token} end
  end
  return {found, held}
end

return operations[operation]()
