-- The globals `job` and `step`.
local ffi = require("ffi")
local errors = require("batchyard.errors")
local host = require("batchyard.host")
local native = require("batchyard.native")
local value = require("batchyard.value")

local C, call = ffi.C, native.call
local slot, fetch = ffi.cast("BatchValue *", host.field), ffi.cast("void *", C.script_fetch)

local contexts = {}

local function get(code)
  C.batch_mark(call.ctx)
  if not host.get_field(code, host.field) then errors.fail_as_engine() end
  return (value.take(slot))
end

-- Each kind of field has get, and set if it may be assigned. A field is its kind, its name and its BatchField.

local Live = {}

function Live.get(field)
  return (get(field.code))
end

-- One that stays the same as long as an instance lives.
local Constant = {}

function Constant.get(field)
  local known = native.script.constants
  if known[field] == nil then known[field] = { get(field.code) } end
  return known[field][1]
end

local Fault = {}

function Fault.get(field)
  return (errors.adopt(get(field.code)))
end

local ExitStatus = { get = Live.get }

function ExitStatus.set(field, status)
  value.encode_exit_status(slot, status)
  if not C.batch_set(call.ctx, field.code, slot) then errors.fail_as_engine() end
end

-- Data stays in Lua, where all scripts share it and change it in place, until the engine asks for it.
local Held = {}

function Held.set(field, data)
  if not C.batch_holds(call.ctx, field.code, fetch) and not C.batch_hold(call.ctx, field.code, fetch) then
    errors.fail_as_engine()
  end
  field.data = data
end

function Held.get(field)
  if C.batch_holds(call.ctx, field.code, fetch) then return field.data end
  local data = get(field.code)
  if data ~= nil then Held.set(field, data) end
  return data
end

-- Held too, but it is always a map, and a partition gets a view.
local JobData = {}

local fields = { job = {}, step = {} }

local function refuse_change()
  errors.fault("job.persistent is read-only in a partition\n"
    .. "hint: Return the data from a collector, and let the analyzer store it.")
end

-- Lua 5.1 cannot give a view a length, so a list stays itself, and refuses only new members.
local function read_only(data)
  if type(data) ~= "table" then return data end
  for key, member in value.pairs(data) do data[key] = read_only(member) end
  if #data > 0 then return (setmetatable(data, { __newindex = refuse_change })) end
  local meta = { __index = data, __newindex = refuse_change }
  function meta.__pairs() return value.pairs(data) end
  local view = setmetatable({}, meta)
  value.viewed[view] = data
  return view
end

local function in_partition()
  return Constant.get(fields.step.partition) ~= nil
end

function JobData.get(field)
  if in_partition() then
    local known = native.script.constants
    known[field] = known[field] or read_only(get(field.code))
    return known[field]
  end
  return (Held.get(field))
end

function JobData.set(field, data)
  if in_partition() then refuse_change() end
  if data ~= nil and type(data) ~= "table" then errors.fault("job.persistent is a table, not %s", errors.show(data)) end
  Held.set(field, data or {})
end

-- In the order of BatchField, after BATCH_OWN_PROPERTIES.
local by_code = {
  { "job", "name", Constant },
  { "job", "instanceId", Constant },
  { "job", "executionId", Constant },
  { "job", "parameters", Constant },
  { "job", "properties", Constant },
  { "job", "batchStatus", Live },
  { "job", "error", Fault },
  { "job", "exitStatus", ExitStatus },
  { "job", "transient", Held },
  { "job", "persistent", JobData },
  { "step", "name", Constant },
  { "step", "executionId", Constant },
  { "step", "partition", Constant },
  { "step", "properties", Constant },
  { "step", "batchStatus", Live },
  { "step", "metrics", Live },
  { "step", "totals", Live },
  { "step", "error", Fault },
  { "step", "exitStatus", ExitStatus },
  { "step", "transient", Held },
  { "step", "persistent", Held },
}

for code, listed in ipairs(by_code) do
  local owner, name, kind = unpack(listed)
  by_code[code] = { code = code, name = owner .. "." .. name, get = kind.get, set = kind.set }
  fields[owner][name] = by_code[code]
end

local function context(owner)
  local own, meta = fields[owner], {}

  function meta.__index(_, name)
    local field = own[name]
    return field and field:get()
  end

  function meta.__newindex(_, name, data)
    local field = own[name]
    if not (field and field.set) then
      errors.fault("%s.%s cannot be assigned\nhint: Only exitStatus, transient and persistent can.", owner,
        tostring(name))
    end
    field:set(data)
  end

  return (setmetatable({}, meta))
end

contexts.job, contexts.step = context("job"), context("step")

function contexts.own_properties()
  return (get(0))
end

function contexts.fetch()
  native.chunk = call.chunk
  local field, result = by_code[call.code], call.result
  value.encode(result, field.data, field.name)
  if field == fields.job.persistent and result.type ~= native.MAP then
    if result.type == native.RECORD then return end
    if result.length > 0 then errors.fault("job.persistent is a table with names as keys, not a list") end
    result.type = native.MAP
  end
end

return contexts
