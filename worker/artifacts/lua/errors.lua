-- Error objects, and the place in a script that a fault is blamed on.
local ffi = require("ffi")
local native = require("batchyard.native")

local errors = {}

local OWN_FOLDER = debug.getinfo(1, "S").short_src:match("^.*/")

local Error = {}

function Error.__tostring(self)
  return tostring(self.class) .. ": " .. tostring(self.message)
end

function errors.concatenate(left, right)
  return tostring(left) .. tostring(right)
end
Error.__concat = errors.concatenate

-- Makes an error object of a table with class and message.
function errors.adopt(fields)
  return fields and setmetatable(fields, Error)
end

function errors.raise(class, message)
  error(errors.adopt({ class = class, message = message }))
end

-- Whether a source, or a message that starts with one, is the binding's own.
function errors.is_ours(source)
  return source:sub(1, #OWN_FOLDER) == OWN_FOLDER
end

-- The scripts' frames on the stack, innermost first.
local function script_frames()
  local frames = {}
  for level = 2, 200 do
    local frame = debug.getinfo(level, "Sl")
    if not frame then break end
    if frame.currentline > 0 and not errors.is_ours(frame.short_src) then frames[#frames + 1] = frame end
  end
  return frames
end

-- With no frame left, after a tail call or a bad result, the function that the engine called is the best place.
local function place(frame)
  if frame then return frame.short_src .. ":" .. frame.currentline .. ": " end
  local name = native.call.name ~= nil and ffi.string(native.call.name)
  local called = name and rawget(native.script.globals, name)
  if type(called) ~= "function" then return "" end
  local info = debug.getinfo(called, "S")
  return ("%s:%d: in %s: "):format(info.short_src, info.linedefined, name)
end

-- Raises that class, naming the script's line.
function errors.fail(class, format, ...)
  errors.raise(class, place(script_frames()[1]) .. format:format(...))
end

-- The same, for a mistake in the script.
function errors.fault(format, ...)
  errors.fail("batch.script", format, ...)
end

-- Raises the error that a call of the engine has just left.
function errors.fail_as_engine()
  local texts = ffi.new("const char *[2]")
  ffi.C.batch_catch(native.call.ctx, texts, texts + 1)
  errors.fail(ffi.string(texts[0]), "%s", ffi.string(texts[1]))
end

-- For whatever could see the step's target, which must hold every earlier chunk by then.
function errors.catch_up()
  if not ffi.C.batch_catch_up(native.call.ctx) then errors.fail_as_engine() end
end

-- For whatever starts or calls another program, which may also write to a file that was looked up in.
function errors.make_way()
  errors.catch_up()
  ffi.C.sql_lookups_let_go()
end

-- A value as a message shows it.
function errors.show(value)
  if type(value) == "string" then return '"' .. value .. '"' end
  if type(value) == "table" or type(value) == "function" then return "a " .. type(value) end
  return tostring(value)
end

-- Lua's own words for mistakes that are common here, and what to do. The first that fits is given.
local HINTS = {
  { "to 'format' %(number expected, got cdata", "Use %s for a decimal or a long integer, with d:round(2) for %.2f." },
  { "got cdata", "That is a decimal or a date. tostring(x) gives its text, and tonumber(d) a number." },
  { "invalid value %(cdata%)", "That is a decimal or a date. Put tostring(x) in the list." },
  { "concatenate field .*nil value", 'A null field or a missing property is nil. Write (x or "") to allow that.' },
  { "call method 'trim'", "Write batch.text.trim(x)." },
  { "call method 'split'", "Write batch.text.split(x, separator)." },
  { "index global 'utf8'", "batch.text has the functions for UTF-8." },
  { "index %a+ 'json' %(a nil", "Write batch.json.decode(text), or batch.json.encode(data)." },
  { "index field 'http' %(a function", 'Write batch.http(url), or batch.http(url, {method = "POST", body = data}).' },
}

local function with_hint(message)
  for _, hint in ipairs(HINTS) do
    if message:find(hint[1]) then return message .. "\nhint: " .. hint[2] end
  end
  return message
end

local function located(message)
  if errors.is_ours(message) then message = message:gsub("^.-:%d+: ", "", 1) end
  message = with_hint(message)
  local frames, source = script_frames(), message:match("^(.-):%d+:")
  for _, frame in ipairs(frames) do
    if frame.short_src == source then return message end
  end
  return place(frames[1]) .. message
end

-- For the log and for messages, which are C's strings and would end at a NUL.
function errors.printable(text)
  if not text:find("\0", 1, true) then return text end
  return (text:gsub("%z", "\\0"))
end

-- LuaJIT's tostring gives whatever __tostring does.
local function words_of(value)
  local words = tostring(value)
  return (errors.printable(type(words) == "string" and words or errors.show(words)))
end

-- The message handler: makes an error object of whatever was raised, while the stack still shows where.
function errors.describe(raised)
  local fields = type(raised) == "table" and raised or {}
  local class, message = rawget(fields, "class"), rawget(fields, "message")
  if type(class) == "string" and class ~= "" then
    return errors.adopt({ class = errors.printable(class), message = words_of(message or class) })
  end
  return errors.adopt({ class = "batch.script", message = located(words_of(message or raised)) })
end

return errors
