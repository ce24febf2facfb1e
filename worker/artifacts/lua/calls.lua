-- What the engine calls, each with the script's instance. The other arguments are in `call`.
--
-- Every script that is called for each item gets its own copy of this module, and of items.lua. Compiled code hangs on
-- a function's bytecode, so with one copy the first script would get the tight loop, and a slow one would spoil it.
local ffi = require("ffi")
local contexts = require("batchyard.contexts")
local errors = require("batchyard.errors")
local native = require("batchyard.native")
local row = require("batchyard.row")
local stop = require("batchyard.stop")
local value = require("batchyard.value")
local new_table = require("table.new")

local own_items = ...

local rawget, call, decode, encode = rawget, native.call, value.decode, value.encode
local decode_item, encode_item = own_items.decode, own_items.encode
local Slot = ffi.typeof("BatchValue *")

local calls = {}

local function nothing() end

-- Gives the script's function of that name.
local function begin(script, name)
  native.script, native.chunk = script, call.chunk
  return rawget(script.globals, name) or nothing
end

function calls.start(script)
  begin(script)
  script.globals.properties = contexts.own_properties()
  setfenv(script.body, script.globals)()
end

function calls.open(script)
  begin(script, "open")(decode(call.argument))
end

function calls.position(script)
  local position = begin(script, "checkpointInfo")()
  encode(call.result, position, "the checkpoint")
end

function calls.close(script)
  begin(script, "close")()
end

function calls.read(script)
  local item = begin(script, "readItem")()
  encode_item(call.result, item)
end

function calls.process(script)
  local process = begin(script, "processItem")
  if process == nothing then return end
  for i = 0, call.count - 1 do
    call.done = i
    local slot = ffi.cast(Slot, call.items + i)
    encode_item(slot, (process(decode_item(slot))))
  end
end

function calls.write(script)
  local write, items = begin(script, "writeItems"), new_table(call.count, 0)
  for i = 1, call.count do items[i] = decode_item(ffi.cast(Slot, call.items + (i - 1))) end
  write(items)
end

local function encode_data(slot, data)
  encode(slot, data, "the result")
end

local function encode_truth(slot, truth)
  encode(slot, truth and true or false)
end

-- What other methods return is ignored.
local RESULTS = {
  process = value.encode_exit_status,
  decide = value.encode_exit_status,
  mapPartitions = encode_data,
  collectPartitionData = encode_data,
  checkpointTimeout = encode_data,
  isReadyToCheckpoint = encode_truth,
}

local methods = {}

local function describe_method(code)
  local name = ffi.string(ffi.C.batch_method_name(code))
  methods[code] = {
    name = name,
    result = RESULTS[name] or nothing,
    decode = (name == "analyzeCollectorData" or name == "decide") and decode or decode_item,
    ends_with_error = name:sub(1, 2) == "on",
  }
  return methods[code]
end

local function argument(method, index)
  if index >= call.count then return nil end
  local data = method.decode(call.arguments[index])
  if method.ends_with_error and index == call.count - 1 then return (errors.adopt(data)) end
  return data
end

-- A listener may add fields to a record.
local function hand_back(index, data)
  if row.is_lent(data) then encode_item(call.arguments[index], data) end
end

function calls.method(script)
  local method = methods[call.code] or describe_method(call.code)
  local handler = begin(script, method.name)
  local on_stop = method.name == "process" and rawget(script.globals, "stop")
  local first, second = argument(method, 0), argument(method, 1)
  local result
  if on_stop then result = stop.watching(handler, on_stop) else result = handler(first, second) end
  method.result(call.result, result)
  hand_back(0, first)
  hand_back(1, second)
end

return calls
