-- Waits for its stop if the parameter "wait" lists its step, raises if "raise" does, and otherwise signs.
local kit = require("kit")
local stopped = false

function process()
  if kit.lists(job.parameters.raise, step.name) then batch.raise("app", "fault in " .. step.name) end
  if not kit.lists(job.parameters.wait, step.name) then return kit.sign(step.name) end
  kit.arrive()
  while not stopped do batch.sleep(60) end
  job.exitStatus = "interrupted"
  return "interrupted"
end

function stop()
  print("stop " .. step.name .. (step.partition or ""))
  stopped = true
end
