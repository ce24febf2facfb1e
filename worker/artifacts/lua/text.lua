-- batch.text. Lua's own string functions count bytes, and know the case of ASCII alone.
local ffi = require("ffi")
local errors = require("batchyard.errors")
local value = require("batchyard.value")

local C = ffi.C

local text = {}

local function text_of(data)
  if data == nil then errors.fault('expected text, got nil\nhint: A null field reads as nil. Write (x or "").') end
  return (value.text(data))
end

local function whole(number)
  if type(number) ~= "number" or number % 1 ~= 0 then
    errors.fault("expected a whole number, got %s", errors.show(number))
  end
  return number
end

local function begins_character(bytes, at)
  local byte = bytes:byte(at)
  return byte < 0x80 or byte >= 0xC0
end

function text.length(data)
  local bytes, count = text_of(data), 0
  for at = 1, #bytes do
    if begins_character(bytes, at) then count = count + 1 end
  end
  return count
end

-- Where the character of that number begins, or else just past the end.
local function offset(bytes, number)
  for at = 1, #bytes do
    if begins_character(bytes, at) then number = number - 1 end
    if number <= 0 then return at end
  end
  return #bytes + 1
end

function text.sub(data, first, last)
  local bytes = text_of(data)
  first, last = whole(first), whole(last or -1)
  if first < 0 then first = text.length(bytes) + first + 1 end
  if last < 0 then last = text.length(bytes) + last + 1 end
  return (bytes:sub(offset(bytes, first), offset(bytes, last + 1) - 1))
end

local function padding(bytes, width, filler)
  filler = text_of(filler or " ")
  if text.length(filler) ~= 1 then errors.fault("the filler must be one character, not %s", errors.show(filler)) end
  return (filler:rep(whole(width) - text.length(bytes)))
end

function text.padLeft(data, width, filler)
  local bytes = text_of(data)
  return padding(bytes, width, filler) .. bytes
end

function text.padRight(data, width, filler)
  local bytes = text_of(data)
  return bytes .. padding(bytes, width, filler)
end

local function is_space(byte)
  return byte == 32 or byte >= 9 and byte <= 13
end

function text.trim(data)
  local bytes = text_of(data)
  local first, last = 1, #bytes
  while first <= last and is_space(bytes:byte(first)) do first = first + 1 end
  while last > first and is_space(bytes:byte(last)) do last = last - 1 end
  return (bytes:sub(first, last))
end

function text.split(data, separator)
  if type(separator) ~= "string" or separator == "" then
    errors.fault("batch.text.split takes the text to split at, not %s", errors.show(separator))
  end
  local bytes, parts, start = text_of(data), {}, 1
  repeat
    local found = bytes:find(separator, start, true)
    parts[#parts + 1] = bytes:sub(start, (found or 0) - 1)
    start = found and found + #separator
  until not start
  return parts
end

local function recased(data, convert)
  local bytes = text_of(data)
  if C.g_utf8_validate_len(bytes, #bytes, nil) == 0 then
    errors.fail("batch.data.value", "the text has a NUL, or bytes that are not UTF-8")
  end
  local converted = convert(bytes, #bytes)
  local result = ffi.string(converted)
  C.g_free(converted)
  return result
end

function text.upper(data)
  return (recased(data, C.g_utf8_strup))
end

function text.lower(data)
  return (recased(data, C.g_utf8_strdown))
end

return text
