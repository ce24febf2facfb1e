-- Steers LuaJIT's compiler.
local ffi = require("ffi")
local native = require("batchyard.native")

local compiler = { has_given_up = false }

-- One item's trace takes in all the binding's functions, and each operator on a decimal counts as an unrolled loop.
-- maxsnap must be out of reach, above maxrecord: when LuaJIT runs out of snapshots in a call of C that gives a boolean,
-- it leaves the stack one frame off, and crashes.
jit.opt.start("maxrecord=8000", "maxsnap=16000", "maxirconst=3000", "loopunroll=1000", "maxside=1000", "maxtrace=8000",
  "maxmcode=32768")

-- Side traces that start before the loop over the items is compiled only unroll it, at great length.
jit.opt.start("hotexit=200")

local TOO_LONG = { ["too many spill slots"] = true, ["too many snapshots"] = true, ["trace too long"] = true }

local peeling, is_root = true, false

-- A trace has fixed limits, which a long function exceeds. First stop peeling loops, which doubles their code. If that
-- is not enough, interpret the script's function; the binding's and its own helpers still compile, each by itself.
local function make_room()
  if peeling then
    peeling = false
    jit.opt.start("-loop")
  elseif native.call.name ~= nil then
    local called = rawget(native.script.globals, ffi.string(native.call.name))
    if type(called) == "function" then jit.off(called) end
  end
end

-- `detail` is the parent trace at a start, and the cause at an abort.
jit.attach(function(event, _, _, _, detail)
  if event == "start" then
    is_root = not detail
  elseif event == "abort" then
    compiler.has_given_up = true
    if is_root and TOO_LONG[require("jit.vmdef").traceerr[detail]] then make_room() end
  end
end, "trace")

-- What one script made the compiler give up on, or compile its own way, must not slow the next. `modules` are the
-- bodies of those that all scripts use.
function compiler.reset(modules)
  peeling, compiler.has_given_up = true, false
  jit.opt.start("+loop")
  jit.flush()
  for _, body in ipairs(modules) do jit.on(body, true) end
end

return compiler
