-- What the cases' scripts have in common.
local kit = {}

function kit.words(text)
  return (text or ""):gmatch("[^%s,]+")
end

function kit.lists(text, value)
  for word in kit.words(text) do
    if word == tostring(value) then return true end
  end
  return false
end

-- Adds a word to the job's exit status.
function kit.sign(word)
  job.exitStatus = job.exitStatus and job.exitStatus .. "," .. word or word
end

-- An error as its class, and a list of numbers as in "1-3,5".
function kit.show(value)
  if type(value) ~= "table" then return tostring(value) end
  if value.class then return value.class end
  local text = ""
  for i = 1, #value do
    if value[i] - 1 ~= value[i - 1] then
      text = text .. (i > 1 and "," or "") .. value[i]
    elseif value[i] + 1 ~= value[i + 1] then
      text = text .. "-" .. value[i]
    end
  end
  return text == "" and "nothing" or text
end

-- The property "faults" is a list such as "3,3,7:app.child". Each entry raises once, as "app" unless it names a class.
local faults = {}
for word in kit.words(properties.faults) do
  local at, class = word:match("^([^:]+):?(.*)$")
  table.insert(faults, { at = at, class = class ~= "" and class or "app" })
end

function kit.trip(at)
  for i, fault in ipairs(faults) do
    if fault.at == tostring(at) then
      table.remove(faults, i)
      batch.raise(fault.class, "fault at " .. at)
    end
  end
end

local function await(condition)
  while not condition() do batch.sleep(0.005) end
end

function kit.awaitFile(name)
  await(function()
    local file = io.open(name)
    return file and file:close()
  end)
end

-- Lets the test, or another step, see that this step or partition has got here.
function kit.arrive()
  assert(io.open("arrived-" .. (step.name or "job") .. (step.partition or ""), "w")):close()
end

function kit.holdUntilGo()
  kit.arrive()
  kit.awaitFile("go")
end

function kit.holdUntilStop()
  kit.arrive()
  await(function() return step.batchStatus == "STOPPING" end)
end

return kit
