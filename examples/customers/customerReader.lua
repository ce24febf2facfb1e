-- Reads this partition's lines of "id;status;email".
local file, linesRead
local last = tonumber(properties["chunk.end"])

-- On a first run there is no checkpoint. On a restart, it is what checkpointInfo returned at the last commit.
function open(checkpoint)
  file = assert(io.open(properties.file))
  linesRead = checkpoint or tonumber(properties["chunk.start"])
  for _ = 1, linesRead do file:read("*l") end
end

function readItem()
  local line = linesRead < last and file:read("*l")
  if not line then return nil end
  linesRead = linesRead + 1

  local id, status, email = line:match("^(%d+);(%a+);(%S*)%s*$")
  if not id then
    batch.raise("customers.invalid.line", ("line %d is not id;status;email"):format(linesRead))
  end
  return { id = id, status = status, email = email }
end

function checkpointInfo()
  return linesRead
end

function close()
  if file then file:close() end
end
