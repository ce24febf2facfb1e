-- Writes to the log. A fault is at a list's first item, or at "open" or "close".
-- Its checkpoint is the number of items written, and it counts its opens in the step's persistent data.
local kit = require("kit")
local written

function open(checkpoint)
  print("writer.open " .. tostring(checkpoint))
  kit.trip("open")
  written = checkpoint or 0
  step.persistent = (step.persistent or 0) + 1
end

function writeItems(items)
  kit.trip(items[1])
  print("write " .. kit.show(items))
  written = written + #items
end

function checkpointInfo() return written end

function close()
  print("writer.close")
  kit.trip("close")
end
