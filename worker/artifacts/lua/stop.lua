-- Stopping a batchlet. The request comes on another thread, so this one looks for it: in a hook, and while it sleeps.
local ffi = require("ffi")
local errors = require("batchyard.errors")
local native = require("batchyard.native")

local C, call = ffi.C, native.call

local INSTRUCTIONS_BETWEEN_LOOKS = 2000

local stop = {}

local pending -- the batchlet's stop(), until it is called
local owed_wakeup = false -- stop() was called between two sleeps, perhaps just after the script looked at its flag

local function deliver()
  local handler = pending
  pending = nil
  debug.sethook()
  local stopped, failure = xpcall(handler, errors.describe)
  if not stopped then C.batch_log(call.ctx, "stop() failed: %s", tostring(failure)) end
end

local function look()
  if not C.batch_stopping(call.ctx) then return end
  if errors.is_ours(debug.getinfo(2, "S").short_src) then
    -- The binding may be halfway through a conversion, so wait for the script's next instruction.
    debug.sethook(look, "", 1)
  else
    deliver()
    owed_wakeup = true
  end
end

-- Calls `process`, and `handler` as soon as the step is asked to stop. Hooks do not fire in compiled code.
function stop.watching(process, handler)
  jit.off()
  jit.flush()
  pending = handler
  debug.sethook(look, "", INSTRUCTIONS_BETWEEN_LOOKS)
  local succeeded, outcome = xpcall(process, errors.describe)
  debug.sethook()
  if pending and C.batch_stopping(call.ctx) then deliver() end
  pending, owed_wakeup = nil, false
  jit.on()
  if not succeeded then error(outcome) end
  return outcome
end

local LONGEST_SLEEP = 1e9

function stop.sleep(duration)
  local seconds = tonumber(type(duration) == "cdata" and tostring(duration) or duration or "")
  if not seconds or seconds ~= seconds then
    errors.fault("batch.sleep takes seconds, not %s", errors.show(duration))
  end
  seconds = math.max(0, math.min(seconds, LONGEST_SLEEP))
  if owed_wakeup then
    owed_wakeup = false
  elseif not pending then
    C.g_usleep(seconds * 1e6)
  elseif not C.batch_sleep(call.ctx, seconds) then
    deliver()
  end
end

return stop
