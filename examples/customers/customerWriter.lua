-- Writes a file for each partition. A restart goes back to the committed length, and writes over what came after it.
local file

function open(length)
  os.execute("mkdir -p exports")
  local path = ("exports/%s-part%d.txt"):format(properties.day, step.partition)
  file = assert(io.open(path, length and "r+" or "w"))
  file:seek("set", length or 0)
end

function writeItems(customers)
  for _, customer in ipairs(customers) do
    assert(file:write(customer.id, ";", customer.email, "\n"))
  end
  assert(file:flush())
end

function checkpointInfo()
  return file:seek()
end

function close()
  if file then file:close() end
end
