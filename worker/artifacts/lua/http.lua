-- batch.http and batch.escapeUrl. What a script passes is checked here, so that none of it can add a line to a request.
local ffi = require("ffi")
local errors = require("batchyard.errors")
local json = require("batchyard.json")
local native = require("batchyard.native")
local value = require("batchyard.value")

local C, call = ffi.C, native.call

local TOKEN = "^[%w!#$%%&'*+.^_`|~-]+$"
local DEFAULT_TIMEOUT, LONGEST_TIMEOUT, MOST_RETRIES = 60, 1e9, 1000
local OPTIONS = {
  method = { string = true },
  query = { table = true },
  headers = { table = true },
  body = { string = true, table = true },
  timeout = { number = true },
  allow = { table = true },
  retries = { number = true },
}

local http = {}

local function escape_byte(byte)
  return (("%%%02X"):format(byte:byte()))
end

function http.escape(text)
  if text == nil then errors.fault("there is nothing to escape") end
  return (value.text(text):gsub("[^%w._~-]", escape_byte))
end

local function check_options(options)
  if type(options) ~= "table" then errors.fault("batch.http takes a table of options, not %s", errors.show(options)) end
  for name, given in pairs(options) do
    if not OPTIONS[name] then
      errors.fault("batch.http has no option %s\nhint: It has method, query, headers, body, timeout, allow and "
        .. "retries.", errors.show(name))
    elseif not OPTIONS[name][type(given)] then
      errors.fault("the option %s of batch.http cannot be %s", name, errors.show(given))
    end
  end
end

local function with_query(url, query)
  local parts = {}
  for name, given in value.pairs(query) do
    if given ~= nil then parts[#parts + 1] = http.escape(name) .. "=" .. http.escape(given) end
  end
  table.sort(parts)
  if #parts == 0 then return url end
  url = url:match("^[^#]*")
  return url .. (url:find("?", 1, true) and "&" or "?") .. table.concat(parts, "&")
end

local function header_lines(headers, content_type)
  local lines = {}
  for name, given in pairs(headers) do
    local text = value.text(given)
    if type(name) ~= "string" or not name:find(TOKEN) then errors.fault("%s is no header's name", errors.show(name)) end
    if text:find("[%z\r\n]") then errors.fail("batch.data.value", "the header %s has a line break or a NUL", name) end
    if name:lower() == "content-type" then content_type = nil end
    -- To libcurl, "Name:" means no such header, and "Name;" an empty one.
    lines[#lines + 1] = text:find("%S") and name .. ": " .. text or name .. ";"
  end
  lines[#lines + 1] = content_type and "Content-Type: " .. content_type
  table.sort(lines)
  return lines
end

local function describe_request(url, options)
  local is_json = type(options.body) == "table"
  local method = (options.method or options.body and "POST" or "GET"):upper()
  local seconds, retries = options.timeout or DEFAULT_TIMEOUT, options.retries or 0
  if not method:find(TOKEN) then errors.fault("%s is no HTTP method", errors.show(method)) end
  if seconds ~= seconds or seconds <= 0 then errors.fault("the timeout of batch.http must be above 0 seconds") end
  if retries < 0 or retries > MOST_RETRIES or retries % 1 ~= 0 then
    errors.fault("the retries of batch.http must be a whole number from 0 to %d", MOST_RETRIES)
  end
  if url:find("%c") then errors.fail("batch.data.value", "the URL has a line break or another control character") end
  return {
    url = with_query(url, options.query or {}),
    method = method,
    headers = header_lines(options.headers or {}, is_json and "application/json" or nil),
    -- Some servers refuse a POST that states no length.
    body = is_json and json.encode(options.body) or options.body or (method == "POST" or method == "PUT") and "" or nil,
    millis = math.ceil(math.min(seconds, LONGEST_TIMEOUT) * 1000),
    allow = options.allow or {},
    retries = retries,
  }
end

local function by_name(list)
  local headers = {}
  for i = 1, #list, 2 do
    local name = list[i]:lower()
    headers[name] = headers[name] and headers[name] .. ", " .. list[i + 1] or list[i + 1]
  end
  return headers
end

function http.request(url, options)
  if type(url) ~= "string" then errors.fault("batch.http takes a URL, not %s", errors.show(url)) end
  check_options(options or {})
  local request = describe_request(url, options or {})
  errors.make_way()
  C.batch_mark(call.ctx)
  local slots = value.allocate(2)
  value.encode(slots + 1, request, "the request")
  if not C.http_call(call.ctx, slots + 1, slots) then errors.fail_as_engine() end
  local answer = value.take(slots)
  return { status = answer[1], headers = by_name(answer[2]), body = answer[3] }
end

return http
