-- batch.json
local ffi = require("ffi")
local errors = require("batchyard.errors")
local native = require("batchyard.native")
local value = require("batchyard.value")

local C, call = ffi.C, native.call

local json = {}

function json.encode(data)
  C.batch_mark(call.ctx)
  local slot = value.allocate(1)
  value.encode(slot, data, "what is encoded")
  if not C.script_json_encode(slot) then errors.fail_as_engine() end
  return (value.take(slot))
end

function json.decode(text)
  if type(text) ~= "string" then errors.fault("batch.json.decode takes text, not %s", errors.show(text)) end
  C.batch_mark(call.ctx)
  local slot = value.allocate(1)
  if not C.script_json_decode(text, #text, slot) then errors.fail_as_engine() end
  return (value.take(slot))
end

return json
