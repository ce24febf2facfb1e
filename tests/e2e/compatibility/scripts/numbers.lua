-- Reads 1 to "count". A fault uses up its item, and can also be at "open", "checkpointInfo" or "close".
-- "spared-run" is a run without faults, as the printer counts them. "slow-at" is an item that takes over a second.
local kit = require("kit")
local position

function open(checkpoint)
  print("reader.open " .. tostring(checkpoint))
  kit.trip("open")
  position = checkpoint or 0
end

function readItem()
  if position >= tonumber(properties.count) then return nil end
  position = position + 1
  if kit.lists(properties["slow-at"], position) then batch.sleep(1.05) end
  if not kit.lists(properties["spared-run"], step.persistent) then kit.trip(position) end
  return position
end

function checkpointInfo()
  kit.trip("checkpointInfo")
  return position
end

function close()
  print("reader.close")
  kit.trip("close")
end
