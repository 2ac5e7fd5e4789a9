-- For wrk: sends the requests on standard input in order. They come formatted, each ended by a zero byte.
local ffi = require("ffi")
ffi.cdef([[
  typedef struct { long seconds, microseconds; } timeval;
  int gettimeofday(timeval *time, void *zone);
  int getpid(void);
  int kill(int pid, int signal);
]])
local SIGINT, FOR_GOOD_MS = 2, 3600000
local time = ffi.new("timeval")
local function nowMs()
  ffi.C.gettimeofday(time, nil)
  return tonumber(time.seconds) * 1000 + tonumber(time.microseconds) / 1000
end

local text, count, lengthMs, connections, perSecond, loneRequest
local position, booked, finished = 1, 0, 0

function init(args)
  text = io.read("*a")
  count, lengthMs, connections, perSecond = tonumber(args[1]), tonumber(args[2]), tonumber(args[3]), tonumber(args[4])
  if args[5] ~= "once" then delay = nil end
  if count == 1 then loneRequest = text:sub(1, -2) end
end

-- wrk asks this whenever a connection is free. Each takes the next place in one schedule, so a slow answer
-- does not lower the rate. When none has more to send, every request has had its answer.
function delay()
  local now = nowMs()
  if booked == count or (perSecond == 0 and now - startedAt >= lengthMs) then
    finished = finished + 1
    if finished == connections then
      wrk.thread:stop()
      ffi.C.kill(ffi.C.getpid(), SIGINT)
    end
    return FOR_GOOD_MS
  end
  booked = booked + 1
  return perSecond == 0 and 0 or math.max(0, startedAt + 1000 * booked / perSecond - now)
end

function request()
  -- wrk's first call is only to check the format.
  if not startedAt then
    startedAt, cpuAtStart = nowMs(), os.clock()
    return text:sub(1, text:find("\0", 1, true) - 1)
  end
  if loneRequest then return loneRequest end
  local first, stop = position, text:find("\0", position, true)
  position = stop % #text + 1
  return text:sub(first, stop - 1)
end

local sender
function setup(thread) sender = thread end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format(
    '{"okCount":%d,"refusedCount":%d,"socketErrorCount":%d,"seconds":%f,"startedAt":%f,"cpuSeconds":%f,"p50Ms":%f,"p99Ms":%f}\n',
    summary.requests - errors.status, errors.status, errors.connect + errors.read + errors.write + errors.timeout,
    summary.duration / 1e6, sender:get("startedAt"), os.clock() - sender:get("cpuAtStart"),
    latency:percentile(50) / 1000, latency:percentile(99) / 1000))
end
