-- Removes the exports that are more than retention.days old, going by the date in their names.
local stopped = false

local function expiredExports()
  local oldestKept = batch.date(properties.day) - tonumber(properties["retention.days"])
  local expired = {}
  local listing = assert(io.popen("ls exports"))
  for name in listing:lines() do
    local day = name:match("^(%d%d%d%d%-%d%d%-%d%d)%-part%d+%.txt$")
    if day and batch.date(day) < oldestKept then table.insert(expired, "exports/" .. name) end
  end
  listing:close()
  return expired
end

function process()
  local removed = 0
  for _, path in ipairs(expiredExports()) do
    if stopped then break end
    assert(os.remove(path))
    print("removed " .. path)
    removed = removed + 1
    batch.sleep(tonumber(properties.pause))
  end
  return "REMOVED " .. removed
end

-- Called at "batchctl stop" or Ctrl-C, while process is running. It also cuts the sleep short.
function stop()
  stopped = true
end
